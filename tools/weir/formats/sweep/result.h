// Everything that one `weir sweep` found. A plain value; times are in seconds.
// Strings may come from the user's files: escape them wherever they are shown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/workload/measurement.h"

namespace weir::tool::sweep {

struct Host {
  std::string name{};
  std::string cpu{};
  std::string architecture{};
  std::uint64_t cpus = 0;
  std::string compiler{};
  std::string commit{};
  bool emulated = false;  // Then no time measured on the real clock is the hardware's.
};

struct WorkloadSummary {
  std::string name{};
  std::string description{};
  std::string traffic{};  // In words: "Poisson arrivals, 256 B each, 1,000 even keys".
  std::string broker{};   // In words; empty when the engine's own strategies ran.
  std::vector<std::string>
      trace_readings{};  // For each trace, the columns and units that were used.
  std::uint64_t seed = 0;
  std::uint64_t producers = 1;
  std::uint64_t consumers = 1;
  std::uint64_t shards = 1;
  std::optional<std::uint64_t> max_count{};  // Per shard, whereas a run's backlog is the total.
  std::optional<std::uint64_t> max_bytes{};
  std::optional<std::uint64_t> pool_bytes{};
  std::optional<std::uint64_t> disk_bytes{};
  std::optional<double> own_load{};  // Where the workload states its own rates; among the runs.
};

// One strategy at one load.
struct Run : bench::Measurement {
  std::string strategy{};
  double load = 0;
  double arrival_rate = 0;  // The mean, in messages a second.
  double drain_rate = 0;    // Of all consumers together.
};

struct Warning {
  std::string code{};
  std::string message{};
};

struct Goals {
  std::optional<double> loss{};  // From 0 to 1.
  std::optional<double> age_p99{};
  std::optional<std::uint64_t> memory_bytes{};
  bool may_wait = false;
};

// How advised limits did on samples of the traffic that the search had not seen.
struct Confidence {
  std::uint64_t samples = 0;
  std::uint64_t met = 0;  // Every goal.
  double worst_loss = 0;
  double worst_age_p99 = 0;
  std::uint64_t worst_memory_bytes = 0;
};

// The least, the median and the most that unseen samples lost at one limit.
struct LossPoint {
  std::uint64_t limit = 0;
  double low = 0;
  double median = 0;
  double high = 0;
};

struct LossCurve {
  std::string limit{};  // "max_count", "max_bytes" or "disk_bytes".
  std::vector<LossPoint> points{};
};

// One of three limits to choose from: "needed" by the given traffic, "advised" or "cautious".
struct LimitChoice {
  std::string name{};
  std::optional<std::uint64_t> max_count{};
  std::optional<std::uint64_t> max_bytes{};
  std::optional<std::uint64_t> disk_bytes{};
  std::uint64_t memory_bytes = 0;  // Of all shards, when full of messages of the mean size.
  std::uint64_t samples = 0;       // That the search had not seen.
  std::uint64_t met = 0;
};

// The best that one strategy can do for the goals.
struct Recommendation {
  std::string strategy{};
  bool meets_goals = false;
  std::string reason{};  // Why it cannot; then the members below are unset.
  std::optional<std::uint64_t> max_count{};
  std::optional<std::uint64_t> max_bytes{};
  std::optional<std::uint64_t> disk_bytes{};
  double loss = 0;
  double age_p99 = 0;
  double blocked_seconds = 0;
  std::uint64_t peak_memory_bytes = 0;
  std::string code{};  // C++ to paste; may span lines.
  std::optional<Confidence> confidence{};
  std::vector<LimitChoice> choices{};  // Empty without limits, or without other samples.
  std::optional<LossCurve> curve{};
};

struct Advice {
  double load = 0;
  bool overloaded = false;                      // Arrivals exceed the drain rate for good.
  std::string summary{};                        // The conclusion, in sentences.
  std::vector<std::string> meet_as_given{};     // Strategies that meet the goals at today's limits.
  std::vector<Recommendation> strategies{};     // Those that can meet them come first.
  std::uint64_t samples = 1;                    // Of the traffic, on which limits were tried.
  std::optional<std::uint64_t> bursts{};        // In the traces.
  std::optional<double> more_seconds_needed{};  // Of recording; set if the bursts are too few.
  std::vector<Warning> doubts{};  // Why the advice is unsure, if it is. The summary has them too.
};

// "97 of 100 samples". Samples of a recording prove little where the advice is unsure.
inline std::string samples_met(std::uint64_t met, std::uint64_t samples, const Advice& advice) {
  return std::to_string(met) + " of " + std::to_string(samples) +
         (advice.doubts.empty() ? " unseen samples" : " unseen samples, but unsure");
}

struct Result {
  std::string clock{};  // "real" or "virtual".
  bool interrupted = false;
  Host host{};
  WorkloadSummary workload{};
  std::vector<Run> runs{};  // By load, then by strategy.
  std::vector<Warning> warnings{};
  std::optional<Goals> goals{};
  std::vector<Advice> advice{};  // One per load advised on; empty without goals.
};

}  // namespace weir::tool::sweep
