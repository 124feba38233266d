// What a consumer does with the messages that it takes, on either clock.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "bench/workload/ledger.h"
#include "bench/workload/message_stream.h"
#include "bench/workload/queue_under_test.h"

namespace weir::bench {

class Sender {
 public:
  Sender(const MessageStream& traffic, std::size_t consumer);

  // Fills a batch from what is waiting, and returns its first message. A consumer that sends in
  // batches or may have to retry only borrows them. Any other takes its one message for good.
  std::optional<Ticket> take(QueueUnderTest& queue);

  // Sends the batch until that succeeds, and returns how long it all takes. A message is aged at
  // the start of the send that succeeds.
  Duration send(Duration now, ConsumerLedger& ledger);

  // Whether the batch still counts toward the queue's limits. Commit it once it has been sent.
  [[nodiscard]] bool in_flight() const { return in_flight_; }
  void commit(QueueUnderTest& queue);

 private:
  Sending sending_;
  std::size_t consumer_;
  ServiceTimer timer_;
  Random failures_;
  std::vector<Ticket> batch_;
  bool in_flight_ = false;
};

}  // namespace weir::bench
