#include "tools/weir/commands/sweep/samples.h"

#include <algorithm>
#include <utility>

#include "bench/workload/tail.h"
#include "bench/workload/trace.h"
#include "tools/weir/base/io/status.h"
#include "weir/options.h"

namespace weir::tool::sweep {
namespace {

constexpr std::size_t kDefaultSamples = 100;
constexpr std::uint64_t kFirstSampleStream = std::uint64_t{1} << 32;  // Past those of any run.

// Limits that suit all but two of 100 seeds suit the next with a chance of 98 in 101.
constexpr std::size_t kSamplesToAMiss = 50;
// Of recordings like those given, the share whose bursts each limit is to have room for.
constexpr double kAdvisedShare = 0.96;
constexpr double kCautiousShare = 0.99;
// A slower rung shows bursts that nearly ran together, and another time may. It overstates them.
constexpr double kSlowerRungShare = 0.94;

// The samples of a trace mostly check its limits, and a long one takes long to play.
std::size_t default_count(const bench::MessageStream& traffic) {
  constexpr std::uint64_t kMostRowsPlayed = 10'000'000;
  const auto& traces = traffic.workload().traces;
  if (traces.empty()) return kDefaultSamples;
  return std::clamp<std::size_t>(kMostRowsPlayed / traces.front()->rows(), 20, kDefaultSamples);
}

bool fits(const Outcome& outcome, const bench::EngineSetup& setup) {
  return outcome.shard_count <= setup.max_count.value_or(kLargestLimit) &&
         outcome.shard_bytes <= setup.max_bytes.value_or(kLargestLimit);
}

}  // namespace

void Outcome::worsen(const Outcome& other) {
  loss = std::max(loss, other.loss);
  age_p99 = std::max(age_p99, other.age_p99);
  blocked_seconds = std::max(blocked_seconds, other.blocked_seconds);
  delivers_nothing = delivers_nothing || other.delivers_nothing;
  memory_bytes = std::max(memory_bytes, other.memory_bytes);
  disk_bytes = std::max(disk_bytes, other.disk_bytes);
  shard_count = std::max(shard_count, other.shard_count);
  shard_bytes = std::max(shard_bytes, other.shard_bytes);
  largest_bytes = std::max(largest_bytes, other.largest_bytes);
}

Outcome outcome_of(const bench::Measurement& run) {
  Outcome outcome{.loss = run.loss(),
                  .age_p99 = run.age.p99(),
                  .blocked_seconds = run.blocked_seconds,
                  .delivers_nothing = run.offered.count > 0 && run.age.samples == 0,
                  .memory_bytes = run.peak_memory_bytes,
                  .disk_bytes = run.peak_disk_bytes};
  for (const bench::ShardLoad& shard : run.shards) {
    outcome.worsen({.shard_count = shard.peak_count, .shard_bytes = shard.peak_bytes});
  }
  return outcome;
}

absl::StatusOr<Samples> Samples::create(const Experiment& experiment,
                                        const bench::MessageStream& traffic,
                                        const bench::RunOptions& options) {
  Samples samples(experiment, traffic, options);
  WEIR_RETURN_IF_ERROR(samples.add_all());
  return samples;
}

absl::StatusOr<Samples*> Samples::at_drain_rate(double drain) {
  std::unique_ptr<Samples>& known = by_drain_rate_[drain];
  if (known) return known.get();
  WEIR_ASSIGN_OR_RETURN(
      bench::MessageStream traffic,
      bench::MessageStream::create(traffic_->workload(), {traffic_->rates().arrival, drain},
                                   options_->keep_going));
  Samples samples(*experiment_, other_traffic_.emplace_back(std::move(traffic)), *options_);
  samples.ladder_ = ladder_;
  WEIR_RETURN_IF_ERROR(samples.add_all());
  return (known = std::make_unique<Samples>(std::move(samples))).get();
}

absl::Status Samples::add_all() {
  const bench::Workload& workload = traffic_->workload();
  add(workload);
  for (std::size_t index = 1; index < workload.traces.size(); ++index) {
    bench::Workload other = workload;
    std::swap(other.traces.front(), other.traces[index]);
    given_.samples.push_back(add(std::move(other)));
  }
  advised_ = cautious_ = given_;

  const std::size_t count = experiment_->samples.value_or(default_count(*traffic_));
  const std::size_t shards =
      experiment_->broker ? experiment_->broker->shards : experiment_->engine.shards;
  const bool is_random = bench::depends_on_seed(workload, shards);
  if (count == 1) return absl::OkStatus();
  if (workload.traces.empty()) {
    if (!is_random) return absl::OkStatus();
    add_seeds(count);
    advised_.may_miss = count / kSamplesToAMiss;
    for (std::size_t drawn = 0; drawn < count; ++drawn)
      unseen_.push_back(add(reseeded(count + drawn)));
    return absl::OkStatus();
  }
  WEIR_RETURN_IF_ERROR(add_resamples(count));
  if (is_random || workload.stall || workload.offline) add_seeds(count);
  return absl::OkStatus();
}

std::size_t Samples::add(bench::Workload workload) {
  if (!workload.traces.empty()) workload.messages.reset();
  samples_.push_back({std::move(workload)});
  return samples_.size() - 1;
}

std::size_t Samples::add(bench::Replay replay) {
  bench::Workload workload = traffic_->workload();
  workload.replay = std::move(replay);
  return add(std::move(workload));
}

bench::Workload Samples::reseeded(std::uint64_t number) const {
  bench::Workload workload = traffic_->workload();
  bench::Random random(workload.seed, kFirstSampleStream + number);
  workload.seed = random.next();
  if (workload.traces.empty()) return workload;
  workload.replay.ticks = bench::Replay::Ticks::kAtRandom;
  // Which part of recorded traffic meets an outage is chance.
  const Duration span = workload.traces.front()->span();
  for (std::optional<bench::Outage>* outage : {&workload.stall, &workload.offline}) {
    if (!*outage || (*outage)->at >= span || (*outage)->length == bench::kNever) continue;
    const Duration period = std::min(span, (*outage)->every.value_or(span));
    (*outage)->at = Duration(random.below(static_cast<std::uint64_t>(period.count())));
  }
  return workload;
}

void Samples::add_seeds(std::size_t count) {
  for (std::size_t number = 1; number < count; ++number) {
    advised_.samples.push_back(add(reseeded(number)));
    cautious_.samples.push_back(advised_.samples.back());
  }
}

absl::Status Samples::add_resamples(std::size_t count) {
  bench::Workload workload = traffic_->workload();
  workload.replay.ticks = bench::Replay::Ticks::kAtRandom;
  const double drain = bench::sustained_drain_rate(workload, traffic_->rates());
  const auto with_heights = [&](bench::Workload sample, const bench::Bursts& bursts,
                                const std::vector<double>& heights) {
    sample.replay.swells = bursts.swells_to(heights);
    return add(std::move(sample));
  };
  if (!ladder_) {
    WEIR_ASSIGN_OR_RETURN(std::vector<bench::Bursts> rungs,
                          bench::Bursts::find_ladder(workload, options_->keep_going));
    ladder_ = std::make_shared<std::vector<Rung>>();
    for (bench::Bursts& each : rungs) ladder_->push_back({std::move(each)});
  }
  for (auto& [rung, heights] : *ladder_) {
    if (rung.next_drain() < drain) continue;
    if (heights.empty()) {
      heights = bench::Tail(rung.heights(), workload.traces.size())
                    .quantiles({kSlowerRungShare, kAdvisedShare, kCautiousShare});
    }
    // Every rung gives the lesser sample too, so that a faster consumer never gains a sample.
    advised_.samples.push_back(with_heights(workload, rung, heights[0]));
    if (rung.drain() < drain && &rung != &ladder_->back().bursts) continue;
    advised_.samples.push_back(with_heights(workload, rung, heights[1]));
    cautious_.samples.push_back(with_heights(workload, rung, heights[2]));
  }

  WEIR_ASSIGN_OR_RETURN(const bench::Bursts own,
                        bench::Bursts::find(workload, drain, options_->keep_going));
  const bench::Tail tail(own.heights(), workload.traces.size());
  for (std::size_t drawn = 0; drawn < count; ++drawn) {
    bench::Workload sample = reseeded(count + drawn);
    bench::Random random(sample.seed, kFirstSampleStream);
    unseen_.push_back(with_heights(std::move(sample), own, tail.draw(random)));
  }
  bursts_ = own;
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Samples::play(std::size_t index, const bench::QueueModel& model) {
  if (!options_->keep_going()) return absl::CancelledError("interrupted");
  Sample& sample = samples_[index];
  if (!sample.traffic) {
    WEIR_ASSIGN_OR_RETURN(sample.traffic,
                          traffic_->resampled(sample.workload, options_->keep_going));
  }
  WEIR_ASSIGN_OR_RETURN(const bench::Measurement run,
                        bench::run_virtual(*sample.traffic, model, *options_));
  Outcome outcome = outcome_of(run);
  outcome.largest_bytes = sample.traffic->survey().largest_bytes;
  return outcome;
}

absl::StatusOr<Outcome> Samples::play(std::size_t index, const bench::EngineSetup& setup,
                                      bench::Strategy strategy) {
  // These two lose the same messages, and differ only in who is told.
  if (strategy.overflow == Overflow::kDropIncoming) strategy.overflow = Overflow::kReject;
  const std::tuple key{index, strategy.name(), setup.max_count, setup.max_bytes, setup.disk_bytes};
  if (const auto known = outcomes_.find(key); known != outcomes_.end()) return known->second;

  // A queue that never fills does the same under any strategy and limits, but for a little memory.
  const bool judges_memory = experiment_->goals && experiment_->goals->memory_bytes;
  const bool may_reuse = index > 0 && !judges_memory && strategy.kind == bench::QueueKind::kPlain;
  std::optional<Outcome>& with_room = samples_[index].with_room;
  if (may_reuse && with_room && fits(*with_room, setup)) return *with_room;
  WEIR_ASSIGN_OR_RETURN(const Outcome outcome, play(index, engine_model(setup, strategy)));
  if (may_reuse && outcome.loss == 0 && outcome.blocked_seconds == 0) with_room = outcome;
  return outcomes_[key] = outcome;
}

absl::StatusOr<std::uint64_t> Samples::memory_when_full(const bench::EngineSetup& setup,
                                                        bench::Strategy strategy) {
  WEIR_ASSIGN_OR_RETURN(const Outcome given, play(0, setup, strategy));
  if (strategy.spills()) return given.memory_bytes;  // Its limit is on the disk.
  const bench::Tally& offered = traffic_->survey().offered;
  const std::uint64_t size = offered.bytes / offered.count;
  const std::uint64_t by_bytes = setup.max_bytes.value_or(0) / std::max<std::uint64_t>(size, 1);
  const std::uint64_t room = std::min(setup.max_count.value_or(by_bytes),
                                      setup.max_bytes && size > 0 ? by_bytes : kLargestLimit);
  // The queue fills slowly, as one that has turned over holds more blocks. Shards fill unevenly.
  const std::uint64_t excess = (setup.shards > 1 ? 2 * room + 20 : room + 2) * setup.shards;
  const std::uint64_t messages = 2 * excess + 2000;
  constexpr double kDrain = 1e7;
  const double load = static_cast<double>(messages) / static_cast<double>(messages - excess);
  const bench::Workload flood{.producers = traffic_->workload().producers,
                              .consumers = traffic_->workload().consumers,
                              .messages = messages,
                              .arrivals = bench::Arrivals::kConstant,
                              .size = size,
                              .keys = 1000 * setup.shards,
                              .flows = traffic_->workload().flows};
  WEIR_ASSIGN_OR_RETURN(
      const bench::MessageStream traffic,
      bench::MessageStream::create(flood, {load * kDrain, kDrain}, options_->keep_going));
  WEIR_ASSIGN_OR_RETURN(const bench::Measurement run,
                        bench::run_virtual(traffic, engine_model(setup, strategy), *options_));
  // Bursts may leave more blocks behind than this does.
  const std::uint64_t unused = room - std::min(room, given.shard_count);
  return std::max(run.peak_memory_bytes,
                  given.memory_bytes + (setup.pool_bytes ? 0 : unused * size));
}

}  // namespace weir::tool::sweep
