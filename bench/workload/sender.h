// What a consumer does with the messages that it takes, on either clock.
#pragma once

#include <cstddef>
#include <vector>

#include "bench/workload/ledger.h"
#include "bench/workload/message_stream.h"
#include "bench/workload/queue_under_test.h"

namespace weir::bench {

class Sender {
 public:
  Sender(const MessageStream& traffic, std::size_t consumer);

  // Fills a batch that begins with `first` from what is waiting, and sends it until that succeeds.
  // A message is aged at the start of the send that succeeds. Returns how long it all takes.
  Duration send(const Ticket& first, Duration now, QueueUnderTest& queue, ConsumerLedger& ledger);

 private:
  Sending sending_;
  std::size_t consumer_;
  ServiceTimer timer_;
  Random failures_;
  std::vector<Ticket> batch_;
};

}  // namespace weir::bench
