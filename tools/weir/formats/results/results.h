// What a Google Benchmark result file says, as a plain value. The differences between library
// versions end here: rows are grouped by benchmark, and every time is in nanoseconds.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/base/io/units.h"

namespace weir::tool::results {

inline constexpr std::string_view kRealTime = "real_time";
inline constexpr std::string_view kCpuTime = "cpu_time";
// The counter in which a benchmark that starts its own threads gives their number.
inline constexpr std::string_view kWorkers = "workers";

struct Cache {
  std::string type{};  // "Data", "Instruction" or "Unified".
  int level = 0;
  std::uint64_t bytes = 0;

  friend bool operator==(const Cache&, const Cache&) = default;
};

// Where a file was measured. What the file does not say is empty or 0.
struct Context {
  int num_cpus = 0;
  std::vector<Cache> caches{};
  // Every member that is text, a number or a boolean, such as "date" or "library_version".
  std::map<std::string, std::string, std::less<>> fields{};

  std::string_view field(std::string_view key) const;
};

// One quantity of a benchmark: a time, a rate or a counter. Values that are not finite are left
// out.
struct Metric {
  std::string name{};
  std::vector<double> samples{};  // One for each repetition; none in a file of aggregates only.
  // The file's own aggregates.
  std::optional<double> mean{};
  std::optional<double> median{};
  std::optional<double> stddev{};

  // The median of the samples; without any, the file's median, or else its mean.
  std::optional<double> typical() const;
};

enum class Outcome : std::uint8_t { kMeasured, kSkipped, kError };

struct Benchmark {
  std::string name{};  // Without an aggregate's suffix.
  // The worst of its repetitions. Only a kMeasured benchmark has metrics.
  Outcome outcome = Outcome::kMeasured;
  std::string message{};  // Why it failed or was skipped.
  std::string label{};
  int threads = 1;        // The library's own threads.
  double iterations = 0;  // Of the last repetition.
  std::vector<Metric> metrics{};
  double repetitions = 0;  // That its aggregates stand for; 0 if the file does not say.
  // A program may give several benchmarks one name. The second is then "NAME #2", and this is NAME.
  std::string shared_name{};

  // What the program calls it.
  const std::string& registered_name() const { return shared_name.empty() ? name : shared_name; }
  const Metric* find(std::string_view called) const;
  Metric& metric(std::string_view called);  // Adds it if it is new.
  std::optional<double> typical(std::string_view called) const;
  // The same, but the largest where the metric is itself the longest of something.
  std::optional<double> overall(std::string_view called) const;
  // Whether it ran several threads, the library's or, by its counters, its own.
  bool contended() const;
};

struct Results {
  std::string source{};  // The file's name, for messages.
  Context context{};
  std::vector<Benchmark> benchmarks{};  // In order of first appearance. BigO and RMS are left out.

  const Benchmark* find(std::string_view name) const;  // Linear.
};

// The name that people use: without the library's suffix for the kind of timer.
std::string_view row_name(std::string_view name);

// Whether the library times it by the CPU, as it does unless told otherwise.
bool is_timed_by_cpu(std::string_view name);

inline bool is_time(std::string_view metric) { return metric == kRealTime || metric == kCpuTime; }

// The library's own rates, of which more is better.
inline bool is_rate(std::string_view metric) {
  return metric == "items_per_second" || metric == "bytes_per_second";
}

inline io::Unit unit_of(std::string_view metric) {
  if (results::is_time(metric) || metric.ends_with("_ns")) return io::Unit::kNanoseconds;
  return metric.ends_with("_per_second") ? io::Unit::kPerSecond : io::Unit::kPlain;
}

}  // namespace weir::tool::results
