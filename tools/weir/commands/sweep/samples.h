// Many samples of one traffic, and what each does to a queue on the virtual clock.
//
// A workload's samples differ in their seeds. Those of recorded traffic are its traces, and then
// the first of them with bursts of other heights. The first sample is the traffic that the sweep's
// runs played.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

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

// Samples by their indexes, and how many of them limits need not suit.
struct Basis {
  std::vector<std::size_t> samples{0};
  std::size_t may_miss = 0;
};

class Samples {
 public:
  // The arguments must outlive the result.
  static absl::StatusOr<Samples> create(const Experiment& experiment,
                                        const bench::MessageStream& traffic,
                                        const bench::RunOptions& options);

  // What each of the three limits must suit. The latter two include the first.
  [[nodiscard]] const Basis& given() const { return given_; }
  [[nodiscard]] const Basis& advised() const { return advised_; }
  [[nodiscard]] const Basis& cautious() const { return cautious_; }
  // For checking limits, which no search sees. Empty if the given traffic is all that there is.
  [[nodiscard]] const std::vector<std::size_t>& unseen() const { return unseen_; }

  [[nodiscard]] const bench::MessageStream& first() const { return *traffic_; }
  // Of the traces, at the traffic's own drain rate.
  [[nodiscard]] const std::optional<bench::Bursts>& bursts() const { return bursts_; }

  // The same traffic before a slower or faster consumer. They last as long as these do.
  absl::StatusOr<Samples*> at_drain_rate(double drain);

  // Adds the first trace, played in another way, and returns its index.
  std::size_t add(bench::Replay replay);

  absl::StatusOr<Outcome> play(std::size_t index, const bench::QueueModel& model);
  // Remembers the answer. Setups must differ only in their limits.
  absl::StatusOr<Outcome> play(std::size_t index, const bench::EngineSetup& setup,
                               bench::Strategy strategy);

  // What a queue takes when it is full of messages of the mean size. At least its peak on the first
  // sample.
  absl::StatusOr<std::uint64_t> memory_when_full(const bench::EngineSetup& setup,
                                                 bench::Strategy strategy);

 private:
  struct Sample {
    bench::Workload workload;
    std::optional<bench::MessageStream> traffic{};
    std::optional<Outcome> with_room{};  // Of a plain queue that never filled.
  };
  struct Rung {
    bench::Bursts bursts;
    std::vector<std::vector<double>> heights{};  // By the share of recordings, once it is used.
  };
  using Bound = std::optional<std::uint64_t>;

  Samples(const Experiment& experiment, const bench::MessageStream& traffic,
          const bench::RunOptions& options)
      : experiment_(&experiment), traffic_(&traffic), options_(&options) {}

  std::size_t add(bench::Workload workload);
  [[nodiscard]] bench::Workload reseeded(std::uint64_t number) const;
  absl::Status add_all();
  void add_seeds(std::size_t count);
  absl::Status add_resamples(std::size_t count);

  const Experiment* experiment_;
  const bench::MessageStream* traffic_;
  const bench::RunOptions* options_;
  Basis given_, advised_, cautious_;
  std::vector<std::size_t> unseen_;
  std::optional<bench::Bursts> bursts_;
  std::shared_ptr<std::vector<Rung>> ladder_;  // Those at other drain rates share it.
  std::deque<Sample> samples_;
  std::map<std::tuple<std::size_t, std::string, Bound, Bound, Bound>, Outcome> outcomes_;
  std::deque<bench::MessageStream> other_traffic_;
  std::map<double, std::unique_ptr<Samples>> by_drain_rate_;
};

}  // namespace weir::tool::sweep
