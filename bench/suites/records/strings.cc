// The peers, each carrying the text in a std::string.
#include <string>

#include "bench/contenders/own_payload.h"
#include "bench/suites/records/text.h"

namespace weir::bench {
namespace {

struct StringPayload {
  using Message = std::string;
  using Wire = Message;

  // It is written once, as a record is.
  static Message make(MessageId id) {
    Message text(reinterpret_cast<const char*>(TextPayload::kFiller.data()), stated_bytes(id));
    TextPayload::sign(id, std::as_writable_bytes(std::span(text)));
    return text;
  }
  static MessageId id(const Message& text) noexcept {
    return TextPayload::skim(std::as_bytes(std::span(text)));
  }
  static std::uint64_t bytes(const Message& text) noexcept { return text.size(); }
  static Wire&& to_wire(Message&& text) noexcept { return std::move(text); }
  static Message from_wire(Wire&& wire) noexcept { return std::move(wire); }
};

// Around an adapter for strings.
template <class Inner>
class Stringing {
  using InnerHandle = typename Inner::Handle;
  static constexpr bool kWaits =
      requires(InnerHandle & handle, void (*consume)(const std::string&)) {
    handle.pop_for(consume, std::chrono::microseconds());
  };

 public:
  using Payload = TextPayload;

  template <class... Extra>
  explicit Stringing(const Setup& setup, Extra... extra) : inner_(setup, extra...) {}

  class Handle {
   public:
    Handle(Stringing& queue, const PortSpec& spec) : inner_(queue.inner_, spec) {}

    bool push(MessageId id, std::uint64_t bytes) {
      return inner_.push(StringPayload::make(id), bytes);
    }
    bool pop(auto consume) { return inner_.pop(reader(consume)); }
    bool pop_for(auto consume, std::chrono::microseconds patience) requires kWaits {
      return inner_.pop_for(reader(consume), patience);
    }

   private:
    static auto reader(auto& consume) {
      return [&consume](const std::string& text) {
        consume(Payload::read(std::as_bytes(std::span(text))));
      };
    }

    InnerHandle inner_;
  };

 private:
  Inner inner_;
};

template <unsigned kMicroseconds>
std::unique_ptr<Subject> make_spinlock(const Setup& setup) {
  return make_subject<Stringing<SpinlockRing<StringPayload>>>(
      setup, std::chrono::microseconds(kMicroseconds));
}

template <template <class> class Ring, Counting kCounting>
std::unique_ptr<Subject> make_limited(const Setup& setup) {
  return make_subject<Stringing<Limited<Ring, StringPayload>>>(setup, kCounting);
}

template <template <class> class Ring>
void add_peer(std::vector<Contender>& all, const PeerFacts& facts) {
  const std::vector<Contender> more = list_peer(
      facts, {make_limited<Ring, Counting::kSplit>, make_limited<Ring, Counting::kSplitWithBackOff>,
              make_limited<Ring, Counting::kOneWord>, nullptr, false});
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

std::vector<Contender> string_carriers() {
  std::vector<Contender> all =
      list_spinlocks(make_spinlock<0>, make_spinlock<kLongestBackOffMicroseconds>);
  all.push_back(
      lock_contender("std-mutex", make_subject<Stringing<LockedDeque<StdLocking, StringPayload>>>));
#ifdef WEIR_BENCH_HAS_VYUKOV
  add_peer<VyukovRing>(all, vyukov_facts());
#endif
#ifdef WEIR_BENCH_HAS_MOODYCAMEL
  add_peer<MoodycamelRing>(all, moodycamel_facts());
#endif
#ifdef WEIR_BENCH_HAS_TBB
  add_peer<TbbQueue>(all, tbb_facts());
#endif
  return all;
}

}  // namespace weir::bench
