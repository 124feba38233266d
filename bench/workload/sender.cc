#include "bench/workload/sender.h"

#include <algorithm>

namespace weir::bench {

constexpr std::uint64_t kFirstFailureStream = std::uint64_t{1} << 20;  // Past the producers'.

Sender::Sender(const MessageStream& traffic, std::size_t consumer)
    : sending_(traffic.workload().sending),
      consumer_(consumer),
      timer_(traffic.rates().drain, traffic.workload().consumers),
      failures_(traffic.workload().seed, kFirstFailureStream + consumer) {}

std::optional<Ticket> Sender::take(QueueUnderTest& queue) {
  batch_.clear();
  if (sending_.batch > 1 || sending_.failures > 0) {
    in_flight_ = queue.lend(consumer_, sending_.batch, batch_);
  } else if (const std::optional<Ticket> only = queue.take(consumer_)) {
    batch_.push_back(*only);
  }
  return batch_.empty() ? std::nullopt : std::optional(batch_.front());
}

void Sender::commit(QueueUnderTest& queue) {
  queue.commit(consumer_);
  in_flight_ = false;
}

Duration Sender::send(Duration now, ConsumerLedger& ledger) {
  double work = 0;
  for (const Ticket& ticket : batch_) work += ticket.work;
  const Duration attempt = std::min(sending_.overhead + timer_.time_for(work), kLongestRun / 2);
  Duration wasted{};
  while (sending_.failures > 0 && wasted < kLongestRun / 2 &&
         failures_.unit() < sending_.failures) {
    wasted += attempt + sending_.retry_after;
  }
  for (const Ticket& ticket : batch_) ledger.record(ticket, now + wasted);
  return wasted + attempt;
}

}  // namespace weir::bench
