// Many samples of one traffic, and what each does to a queue on the virtual clock.
//
// A workload's samples differ in their seeds. Those of recorded traffic are its traces, and then
// resamples of their bursts. The first sample is the traffic that the sweep's runs played.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include <absl/status/statusor.h>
#include "bench/workload/bursts.h"
#include "bench/workload/run.h"
#include "tools/weir/commands/sweep/experiment.h"

namespace weir::tool::sweep {

// What the goals are about, on one sample or at worst over several.
struct Outcome {
  double loss = 0;
  double age_p99 = 0;
  double blocked_seconds = 0;
  bool delivers_nothing = false;
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_bytes = 0;
  std::uint64_t shard_count = 0;  // The most that any one shard held.
  std::uint64_t shard_bytes = 0;
  std::uint64_t largest_bytes = 0;  // Of a message.

  void worsen(const Outcome& other);
};

Outcome outcome_of(const bench::Measurement& run);

class Samples {
 public:
  // The arguments must outlive the result.
  static absl::StatusOr<Samples> create(const Experiment& experiment,
                                        const bench::MessageStream& traffic,
                                        const bench::RunOptions& options);

  // The search may see the samples before searched(). The next unseen() check what it finds.
  [[nodiscard]] std::size_t searched() const { return searched_; }
  [[nodiscard]] std::size_t unseen() const { return searched_ > 1 ? searched_ : 0; }

  [[nodiscard]] const bench::MessageStream& first() const { return *traffic_; }
  [[nodiscard]] const std::optional<bench::Bursts>& bursts() const { return bursts_; }

  absl::StatusOr<Outcome> play(std::size_t index, const bench::QueueModel& model);
  // Remembers the answer. Setups must differ only in their limits.
  absl::StatusOr<Outcome> play(std::size_t index, const bench::EngineSetup& setup,
                               bench::Strategy strategy);

 private:
  struct Sample {
    bench::Workload workload;
    std::optional<bench::MessageStream> traffic{};
  };
  using Bound = std::optional<std::uint64_t>;

  Samples(const bench::MessageStream& traffic, const bench::RunOptions& options)
      : traffic_(&traffic), options_(&options) {}

  [[nodiscard]] bench::Workload workload_of(std::size_t index) const;

  const bench::MessageStream* traffic_;
  const bench::RunOptions* options_;
  std::size_t searched_ = 1;
  std::optional<bench::Bursts> bursts_;
  std::map<std::size_t, Sample> samples_;
  std::map<std::tuple<std::size_t, std::string, Bound, Bound, Bound>, Outcome> outcomes_;
};

}  // namespace weir::tool::sweep
