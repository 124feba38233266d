// What is known of a Google Benchmark metric from its name alone.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::report {

inline io::Unit unit_of(std::string_view metric) {
  if (results::is_time(metric) || metric.ends_with("_ns")) return io::Unit::kNanoseconds;
  return metric.ends_with("_per_second") ? io::Unit::kPerSecond : io::Unit::kPlain;
}

inline std::string metric_in_words(std::string_view metric) {
  if (metric == results::kRealTime) return "real time";
  if (metric == results::kCpuTime) return "CPU time";
  return std::string(metric);
}

}  // namespace weir::tool::report
