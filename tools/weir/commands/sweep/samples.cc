#include "tools/weir/commands/sweep/samples.h"

#include <algorithm>

#include "tools/weir/base/io/status.h"

namespace weir::tool::sweep {
namespace {

constexpr std::size_t kDefaultSamples = 100;
constexpr std::uint64_t kFirstSampleStream = std::uint64_t{1} << 32;  // Past those of any run.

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
  Samples samples(traffic, options);
  const bench::Workload& workload = traffic.workload();
  const std::size_t shards =
      experiment.broker ? experiment.broker->shards : experiment.engine.shards;
  if (workload.traces.empty() && !bench::depends_on_seed(workload, shards)) return samples;
  samples.searched_ =
      std::max(experiment.samples.value_or(kDefaultSamples), workload.traces.size());
  if (!workload.traces.empty() && samples.searched_ > 1) {
    WEIR_ASSIGN_OR_RETURN(samples.bursts_,
                          bench::Bursts::find(workload, traffic.rates(), options.keep_going));
  }
  return samples;
}

bench::Workload Samples::workload_of(std::size_t index) const {
  bench::Workload workload = traffic_->workload();
  if (index == 0) return workload;
  bench::Random random(workload.seed, kFirstSampleStream + index);
  workload.seed = random.next();
  if (index < workload.traces.size()) {
    std::swap(workload.traces.front(), workload.traces[index]);
  } else if (bursts_) {
    workload.excerpts = bursts_->resample(random);
    workload.messages.reset();
  }
  return workload;
}

absl::StatusOr<Outcome> Samples::play(std::size_t index, const bench::QueueModel& model) {
  if (!options_->keep_going()) return absl::CancelledError("interrupted");
  Sample& sample = samples_[index];
  if (!sample.traffic) {
    sample.workload = workload_of(index);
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
  WEIR_ASSIGN_OR_RETURN(const Outcome outcome, play(index, engine_model(setup, strategy)));
  return outcomes_[key] = outcome;
}

}  // namespace weir::tool::sweep
