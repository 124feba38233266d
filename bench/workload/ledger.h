// The books that both clocks keep during a run, and the check that they balance.
// Nothing here is thread-safe: each thread keeps its own, and they are added up afterwards.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/harness/histogram.h"
#include "bench/workload/measurement.h"
#include "bench/workload/message_stream.h"
#include "bench/workload/queue_under_test.h"

namespace weir::bench {

class LatencyLog {
 public:
  void record(Duration latency) {
    histogram_.record(static_cast<std::uint64_t>(latency.count()));
    total_ += static_cast<double>(latency.count());
  }
  LatencyLog& operator+=(const LatencyLog& other);
  [[nodiscard]] Latency summary(double clock_step_ns) const;

 private:
  Histogram histogram_;
  double total_ = 0;
};

// Whether this answer makes a producer wait, in a queue that blocks.
inline bool lacks_room(PushStatus status) {
  return status == PushStatus::kCountLimit || status == PushStatus::kByteLimit ||
         status == PushStatus::kBackPressure;
}

struct ProducerLedger {
  explicit ProducerLedger(std::size_t shard_count) : shards(shard_count) {}

  // kClosed stands for a message whose producer would have waited for ever.
  void record(const Ticket& ticket, std::size_t shard, PushStatus status, Duration answered);
  ProducerLedger& operator+=(const ProducerLedger& other);

  std::array<Tally, kPushStatusCount> answers{};
  std::vector<ShardLoad> shards;
  LatencyLog push_latency{};
  double blocked_seconds = 0;
};

struct DeliveryLog {
  void record(const Ticket& ticket, Duration taken) {
    delivered += {1, ticket.bytes};
    age.record(taken - ticket.scheduled);
  }
  DeliveryLog& operator+=(const DeliveryLog& other);

  Tally delivered{};
  LatencyLog age{};
};

// Deliveries by one of a flow's two names. It holds nothing if the traffic has no such names.
class GroupLog {
 public:
  GroupLog(const std::vector<Flow>& flows, std::string Flow::*name);

  void record(const Ticket& ticket, Duration taken) {
    if (!logs_.empty()) logs_[group_of_flow_[ticket.flow]].record(ticket, taken);
  }
  GroupLog& operator+=(const GroupLog& other);
  [[nodiscard]] std::vector<Group> summary(const Survey& survey, double clock_step_ns) const;

 private:
  std::vector<std::size_t> group_of_flow_;
  std::vector<std::string> names_;
  std::vector<DeliveryLog> logs_;
};

struct ConsumerLedger {
  explicit ConsumerLedger(const std::vector<Flow>& flows)
      : priorities(flows, &Flow::priority), tenants(flows, &Flow::tenant) {}

  void record(const Ticket& ticket, Duration taken);
  ConsumerLedger& operator+=(const ConsumerLedger& other);

  DeliveryLog all{};
  GroupLog priorities, tenants;
};

// Follows the backlog in constant memory.
class BacklogLog {
 public:
  explicit BacklogLog(const QueueUnderTest& queue);

  // The level is taken to hold from `now` until the next call.
  void observe(Duration now);
  void observe_footprint();

  // Fills in the peaks, the mean and the timeline of a run that ended at `end`.
  void summarise(Duration end, Measurement& measurement);

 private:
  void extend_to(Duration now);

  const QueueUnderTest* queue_;
  Duration time_{};
  Level level_, peak_;
  Footprint peak_footprint_;
  double count_nanoseconds_ = 0;

  // The step doubles whenever the points run out.
  Duration step_;
  Duration point_end_{};
  std::vector<Level> points_;
};

struct Books {
  const ProducerLedger& producers;
  const ConsumerLedger& consumers;
  BacklogLog& backlog;
  Duration end;
  Duration caught_up;  // When the last consumer first found nothing after the burst, or kNever.
  double clock_step_ns = 0;  // The virtual clock is exact.
};

// Fails unless every message of the traffic, and every byte, is accounted for once, and if
// the host's own disk failed, which says nothing of the strategy.
absl::StatusOr<Measurement> close_books(const MessageStream& traffic, const QueueUnderTest& queue,
                                        const Books& books);

}  // namespace weir::bench
