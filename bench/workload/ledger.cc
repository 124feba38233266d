#include "bench/workload/ledger.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>

#include <absl/strings/str_cat.h>

namespace weir::bench {
namespace {

constexpr std::size_t kMostTimelinePoints = 256;

Level higher(Level first, Level second) {
  return {std::max(first.count, second.count), std::max(first.bytes, second.bytes)};
}

void add_loss(std::string_view reason, Tally lost, Measurement& measurement) {
  if (lost.count > 0) measurement.losses.push_back({std::string(reason), lost});
}

void add_shards(const QueueUnderTest& queue, const ProducerLedger& producers,
                Measurement& measurement) {
  measurement.shards = producers.shards;
  std::uint64_t busiest = 0;
  for (std::size_t index = 0; index < measurement.shards.size(); ++index) {
    const Stats stats = queue.stats(index);
    ShardLoad& shard = measurement.shards[index];
    shard.lost += stats.evicted + stats.expired;
    shard.peak_count = stats.peak_count;
    shard.peak_bytes = stats.peak_bytes;
    measurement.evicted += {stats.evicted, stats.evicted_bytes};
    measurement.expired += {stats.expired, stats.expired_bytes};
    measurement.remaining += {stats.count, stats.bytes};
    busiest = std::max(busiest, shard.offered);
  }
  if (busiest == 0) return;
  measurement.shard_imbalance = static_cast<double>(busiest) *
                                static_cast<double>(measurement.shards.size()) /
                                static_cast<double>(measurement.offered.count);
}

void add_losses(const ProducerLedger& producers, Measurement& measurement) {
  add_loss("evicted", measurement.evicted, measurement);
  add_loss("expired", measurement.expired, measurement);
  for (std::size_t index = 0; index < kPushStatusCount; ++index) {
    const auto status = static_cast<PushStatus>(index);
    if (status == PushStatus::kAccepted) continue;
    measurement.rejected += producers.answers[index];
    add_loss(status == PushStatus::kClosed ? "blocked_forever" : to_string(status),
             producers.answers[index], measurement);
  }
}

absl::Status check_balance(const Measurement& run) {
  Tally accounted = run.lost();
  accounted += run.delivered;
  accounted += run.remaining;
  if (accounted == run.offered) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the counts do not add up: ", run.offered.count, " messages of ",
                   run.offered.bytes, " bytes were offered, but ", accounted.count, " of ",
                   accounted.bytes, " bytes are accounted for (", run.delivered.count,
                   " delivered, ", run.evicted.count, " evicted, ", run.expired.count, " expired, ",
                   run.rejected.count, " rejected, ", run.remaining.count, " remaining)"));
}

}  // namespace

LatencyLog& LatencyLog::operator+=(const LatencyLog& other) {
  histogram_ += other.histogram_;
  total_ += other.total_;
  return *this;
}

Latency LatencyLog::summary(double clock_step_ns) const {
  Latency latency{.samples = histogram_.count()};
  if (latency.samples == 0) return latency;
  latency.mean = total_ / static_cast<double>(latency.samples) / 1e9;
  latency.max = in_whole_steps(histogram_.max(), clock_step_ns) / 1e9;
  for (std::size_t i = 0; i < kLatencyPercentiles.size(); ++i) {
    latency.percentiles[i] =
        in_whole_steps(histogram_.quantile(kLatencyPercentiles[i] / 100), clock_step_ns) / 1e9;
  }
  return latency;
}

void ProducerLedger::record(const Ticket& ticket, std::size_t shard, PushStatus status,
                            Duration answered) {
  answers[static_cast<std::size_t>(status)] += {1, ticket.bytes};
  ++shards[shard].offered;
  if (status != PushStatus::kAccepted) ++shards[shard].lost;
  if (status != PushStatus::kClosed) push_latency.record(answered - ticket.scheduled);
}

ProducerLedger& ProducerLedger::operator+=(const ProducerLedger& other) {
  for (std::size_t i = 0; i < answers.size(); ++i) answers[i] += other.answers[i];
  for (std::size_t i = 0; i < shards.size(); ++i) {
    shards[i].offered += other.shards[i].offered;
    shards[i].lost += other.shards[i].lost;
  }
  push_latency += other.push_latency;
  blocked_seconds += other.blocked_seconds;
  return *this;
}

DeliveryLog& DeliveryLog::operator+=(const DeliveryLog& other) {
  delivered += other.delivered;
  age += other.age;
  return *this;
}

GroupLog::GroupLog(const std::vector<Flow>& flows, std::string Flow::*name)
    : group_of_flow_(flows.size()) {
  if (flows.empty() || (flows.front().*name).empty()) return;
  std::vector<std::size_t> order(flows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return name == &Flow::priority ? flows[a].rank > flows[b].rank
                                   : flows[a].*name < flows[b].*name;
  });
  std::map<std::string_view, std::size_t> groups;
  for (const std::size_t flow : order) {
    const auto [group, is_new] = groups.emplace(flows[flow].*name, names_.size());
    if (is_new) names_.push_back(flows[flow].*name);
    group_of_flow_[flow] = group->second;
  }
  logs_.resize(names_.size());
}

GroupLog& GroupLog::operator+=(const GroupLog& other) {
  for (std::size_t i = 0; i < logs_.size(); ++i) logs_[i] += other.logs_[i];
  return *this;
}

std::vector<Group> GroupLog::summary(const Survey& survey, double clock_step_ns) const {
  std::vector<Group> groups;
  if (logs_.empty()) return groups;
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    groups.push_back({names_[i], {}, logs_[i].delivered, logs_[i].age.summary(clock_step_ns)});
  }
  for (std::size_t flow = 0; flow < group_of_flow_.size(); ++flow) {
    groups[group_of_flow_[flow]].offered += survey.offered_by_flow[flow];
  }
  return groups;
}

void ConsumerLedger::record(const Ticket& ticket, Duration taken) {
  all.record(ticket, taken);
  priorities.record(ticket, taken);
  tenants.record(ticket, taken);
}

ConsumerLedger& ConsumerLedger::operator+=(const ConsumerLedger& other) {
  all += other.all;
  priorities += other.priorities;
  tenants += other.tenants;
  return *this;
}

BacklogLog::BacklogLog(const QueueUnderTest& queue)
    : queue_(&queue), peak_footprint_(queue.footprint()), step_(std::chrono::microseconds(1)) {}

void BacklogLog::observe(Duration now) {
  const bool new_point = now >= point_end_;
  extend_to(now);
  level_ = queue_->level();
  points_.back() = higher(points_.back(), level_);
  if (new_point || level_.count > peak_.count || level_.bytes > peak_.bytes) observe_footprint();
  peak_ = higher(peak_, level_);
}

void BacklogLog::observe_footprint() {
  const Footprint now = queue_->footprint();
  peak_footprint_ = {std::max(peak_footprint_.memory_bytes, now.memory_bytes),
                     std::max(peak_footprint_.disk_bytes, now.disk_bytes)};
}

void BacklogLog::extend_to(Duration now) {
  count_nanoseconds_ +=
      static_cast<double>(level_.count) * static_cast<double>((now - time_).count());
  time_ = now;
  while (now >= point_end_) {
    if (points_.size() == kMostTimelinePoints) {
      for (std::size_t i = 0; i < kMostTimelinePoints / 2; ++i) {
        points_[i] = higher(points_[2 * i], points_[2 * i + 1]);
      }
      points_.resize(kMostTimelinePoints / 2);
      step_ *= 2;
    }
    points_.push_back(level_);
    point_end_ += step_;
  }
}

void BacklogLog::summarise(Duration end, Measurement& measurement) {
  observe(std::max(end, time_));
  observe_footprint();
  if (time_ > Duration::zero()) {
    measurement.mean_count = count_nanoseconds_ / static_cast<double>(time_.count());
  }
  measurement.peak_count = peak_.count;
  measurement.peak_bytes = peak_.bytes;
  measurement.peak_memory_bytes = peak_footprint_.memory_bytes;
  measurement.peak_disk_bytes = peak_footprint_.disk_bytes;
  measurement.backlog.step = to_seconds(step_);
  for (const Level& point : points_) {
    measurement.backlog.count.push_back(point.count);
    measurement.backlog.bytes.push_back(point.bytes);
  }
}

absl::StatusOr<Measurement> close_books(const MessageStream& traffic, const QueueUnderTest& queue,
                                        const Books& books) {
  const auto disk_error = static_cast<std::size_t>(PushStatus::kDiskError);
  if (books.producers.answers[disk_error].count > 0 || queue.disk_failed()) {
    return absl::UnavailableError(
        "this machine's disk is full or failing, so the run says nothing of the strategy; free "
        "some space, or choose another folder with --spill-dir");
  }
  Measurement run;
  run.offered = traffic.survey().offered;
  run.delivered = books.consumers.all.delivered;
  books.backlog.summarise(books.end, run);
  add_shards(queue, books.producers, run);
  add_losses(books.producers, run);
  if (absl::Status status = check_balance(run); !status.ok()) return status;

  run.seconds = to_seconds(books.end);
  if (run.seconds > 0) run.delivered_rate = static_cast<double>(run.delivered.count) / run.seconds;
  run.push_latency = books.producers.push_latency.summary(books.clock_step_ns);
  run.age = books.consumers.all.age.summary(books.clock_step_ns);
  run.priorities = books.consumers.priorities.summary(traffic.survey(), books.clock_step_ns);
  run.tenants = books.consumers.tenants.summary(traffic.survey(), books.clock_step_ns);
  run.blocked_seconds = books.producers.blocked_seconds;
  if (books.caught_up != kNever && traffic.survey().burst_end != kNever) {
    run.recovery_seconds = to_seconds(books.caught_up - traffic.survey().burst_end);
  }
  return run;
}

}  // namespace weir::bench
