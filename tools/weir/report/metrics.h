// What is known of a Google Benchmark metric from its name alone.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/report/page/quantity.h"
#include "tools/weir/results/results.h"

namespace weir::tool::report {

inline Unit unit_of(std::string_view metric) {
  if (results::is_time(metric) || metric.ends_with("_ns")) return Unit::kNanoseconds;
  return metric.ends_with("_per_second") ? Unit::kPerSecond : Unit::kPlain;
}

inline std::string metric_in_words(std::string_view metric) {
  if (metric == results::kRealTime) return "real time";
  if (metric == results::kCpuTime) return "CPU time";
  return std::string(metric);
}

}  // namespace weir::tool::report
