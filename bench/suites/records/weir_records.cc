// RecordQueue through its public calls, with the default options and its statistics on.
#include "bench/contenders/weir.h"
#include "bench/suites/records/text.h"
#include "weir/record_queue.h"

namespace weir::bench {
namespace {

using Bytes = std::span<const std::byte>;

class RecordAdapter {
 public:
  using Payload = TextPayload;

  explicit RecordAdapter(const Setup& setup)
      : queue_({.max_count = setup.max_count,
                .max_bytes = setup.max_bytes,
                .overflow = setup.overflow},
               [](Bytes lost, DropReason why) { discard<Payload>(Payload::skim(lost), why); }) {}

  [[nodiscard]] OwnCounts own_counts() const { return own_counts_in(queue_.stats()); }

  class Handle {
   public:
    Handle(RecordAdapter& adapter, const PortSpec& /*spec*/) : queue_(adapter.queue_) {}

    bool push(MessageId id, std::uint64_t bytes) {
      return queue_.push(bytes, [id](std::span<std::byte> room) { Payload::write(id, room); })
          .accepted();
    }
    bool pop(auto consume) {
      return queue_.try_pop([&](Bytes text) { consume(Payload::read(text)); });
    }
    bool pop_for(auto consume, std::chrono::microseconds patience) {
      return queue_.pop_for([&](Bytes text) { consume(Payload::read(text)); }, patience) ==
             PopStatus::kDelivered;
    }

   private:
    RecordQueue& queue_;
  };

 private:
  RecordQueue queue_;
};

}  // namespace

Contender weir_records() {
  return weir_contender("weir-records", make_subject<RecordAdapter>, kOrderPerProducer);
}

}  // namespace weir::bench
