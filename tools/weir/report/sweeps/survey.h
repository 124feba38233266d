// A saved sweep, arranged for drawing: its runs by load, and the load to feature.
#pragma once

#include <string>
#include <vector>

#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/sweep/result.h"
#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

struct SavedSweep {
  std::string source{};
  sweep::Result result{};
};

struct RunsAtLoad {
  double load = 0;
  std::vector<const sweep::Run*> runs{};
};

// Points into the SavedSweep, which must outlive it.
struct Survey {
  explicit Survey(const SavedSweep& saved);

  // The featured load, then the others in rising order.
  std::vector<const RunsAtLoad*> featured_first() const;

  const sweep::Result* result;
  std::string source;
  std::string host;               // or, for a virtual clock, that no host matters
  bool emulated;                  // and timed by the real clock
  std::vector<RunsAtLoad> loads;  // rising
  // The workload's own load; else the lightest overload; else the heaviest load.
  std::size_t featured = 0;
};

inline double nanoseconds(double seconds) { return seconds * 1e9; }
inline std::string show_seconds(double seconds) {
  return io::show(nanoseconds(seconds), Unit::kNanoseconds);
}
inline std::string show_load(double load) { return io::show(load, Unit::kRatio, 4); }
inline std::string show_size(std::uint64_t bytes) {
  return io::show(static_cast<double>(bytes), Unit::kBytes);
}

// In nanoseconds, and NaN without samples: where nothing was delivered, no age was 0.
double sampled(const bench::Latency& latency, double seconds);
inline double p99_age(const sweep::Run& run) { return sampled(run.age, run.age.p99()); }

}  // namespace weir::tool::report
