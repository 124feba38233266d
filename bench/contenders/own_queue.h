// Turns a user's queue, in either form that <weir/bench.h> describes, into contenders.
#pragma once

#include <chrono>
#include <type_traits>
#include <utility>
#include <vector>

#include "bench/contenders/own_queue_forms.h"
#include "bench/contenders/peer.h"
#include "weir/options.h"

namespace weir::bench {

// The adapter for a queue that keeps the limits itself.
template <template <class...> class QueueOf, class PayloadType>
class SelfLimited {
  using Message = typename PayloadType::Message;
  using Queue = QueueOf<Message>;

 public:
  using Payload = PayloadType;

  explicit SelfLimited(const Setup& setup)
      : queue_(construct({setup.max_count, setup.max_bytes, setup.overflow})) {}

  class Handle {
   public:
    Handle(SelfLimited& adapter, const PortSpec& /*spec*/) : queue_(adapter.queue_) {}

    [[gnu::always_inline]] bool push(Message&& message, std::uint64_t bytes) {
      return queue_.try_push(std::move(message), bytes);
    }

    [[gnu::always_inline]] bool pop(auto consume) {
      Message message{};
      if (!queue_.try_pop(message)) return false;
      consume(message);
      return true;
    }

    bool pop_for(auto consume, std::chrono::microseconds patience) requires Waits<Queue, Message> {
      Message message{};
      if (!queue_.pop_for(message, patience)) return false;
      consume(message);
      return true;
    }

   private:
    Queue& queue_;
  };

 private:
  static Queue construct(const Limits& limits) {
    if constexpr (Evicts<Queue, Message>) {
      return Queue(
          limits,
          +[](Message&& victim) { discard<Payload>(std::move(victim), DropReason::kEvicted); });
    } else {
      return Queue(limits);
    }
  }

  Queue queue_;
};

// What holds for a user's queue whatever it carries.
struct OwnQueueKind {
  const char* name = nullptr;
  OwnQueueFacts facts{};
  bool keeps_limits = false;
  bool evicts = false;
  bool waits = false;
  bool optimized = false;
};

// A queue that keeps the limits itself has only the maker `split`.
std::vector<Contender> list_own_queue(const OwnQueueKind& kind, const PeerMakers& makers);

template <template <class...> class QueueOf>
class OwnQueue {
  static constexpr bool kKeepsLimits = KeepsLimits<QueueOf<MessageId>, MessageId>;

 public:
  // Returns the list of its contenders for the built-in payloads.
  static auto declare(const char* name, OwnQueueFacts facts) noexcept {
    kind = {.name = name, .facts = facts, .keeps_limits = kKeepsLimits};
    kind.waits = Waits<QueueOf<MessageId>, MessageId>;
    if constexpr (kKeepsLimits) kind.evicts = Evicts<QueueOf<MessageId>, MessageId>;
#ifdef __OPTIMIZE__
    kind.optimized = true;
#endif
    return &carrying<void>;
  }

  // `Payload` is a user's own, or void for the built-in ones.
  template <class Payload>
  static std::vector<Contender> carrying() {
    PeerMakers makers{make<Payload, Counting::kSplit>, make<Payload, Counting::kSplitWithBackOff>,
                      make<Payload, Counting::kOneWord>, nullptr, false};
    if constexpr (std::is_void_v<Payload> && !kKeepsLimits) {
      makers.bare = [](const Setup& setup) { return make_subject<Bare<Ring>>(setup); };
    }
    return list_own_queue(kind, makers);
  }

 private:
  template <class T>
  class Ring {
   public:
    using Token = NoToken;

    Ring(std::size_t capacity, std::size_t /*producers*/) : queue_(capacity) {}
    bool try_push(Token& /*token*/, const T& value) { return queue_.try_push(T(value)); }
    bool try_push(Token& /*token*/, T& value) { return queue_.try_push(std::move(value)); }
    bool try_pop(Token& /*token*/, T& value) { return queue_.try_pop(value); }
    bool pop_for(Token& /*token*/, T& value,
                 std::chrono::microseconds patience) requires Waits<QueueOf<T>, T> {
      return queue_.pop_for(value, patience);
    }

   private:
    QueueOf<T> queue_;
  };

  template <class Payload>
  using Adapter =
      std::conditional_t<kKeepsLimits, SelfLimited<QueueOf, Payload>, Limited<Ring, Payload>>;

  template <class Payload, Counting kCounting>
  static std::unique_ptr<Subject> make(const Setup& setup) {
    if constexpr (kKeepsLimits) {
      return make_with<Payload>(setup);
    } else {
      return make_with<Payload>(setup, kCounting);
    }
  }

  template <class Payload, class... Extra>
  static std::unique_ptr<Subject> make_with(const Setup& setup, Extra... extra) {
    if constexpr (std::is_void_v<Payload>) {
      return make_for_payload<Adapter>(setup, extra...);
    } else {
      return make_subject<Adapter<Payload>>(setup, extra...);
    }
  }

  static constinit inline OwnQueueKind kind{};
};

}  // namespace weir::bench
