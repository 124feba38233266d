#include "bench/workload/sender.h"

#include <algorithm>

namespace weir::bench {

constexpr std::uint64_t kFirstFailureStream = std::uint64_t{1} << 20;  // Past the producers'.

Sender::Sender(const MessageStream& traffic, std::size_t consumer)
    : sending_(traffic.workload().sending),
      consumer_(consumer),
      timer_(traffic.rates().drain, traffic.workload().consumers),
      failures_(traffic.workload().seed, kFirstFailureStream + consumer) {}

Duration Sender::send(const Ticket& first, Duration now, QueueUnderTest& queue,
                      ConsumerLedger& ledger) {
  batch_.assign(1, first);
  double work = first.work;
  while (batch_.size() < sending_.batch) {
    const std::optional<Ticket> next = queue.take(consumer_);
    if (!next) break;
    batch_.push_back(*next);
    work += next->work;
  }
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
