// What is known of a Google Benchmark metric from its name alone.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/formats/results/results.h"

namespace weir::tool::report {

using results::unit_of;

inline std::string metric_in_words(std::string_view metric) {
  if (metric == results::kRealTime) return "real time";
  if (metric == results::kCpuTime) return "CPU time";
  return std::string(metric);
}

}  // namespace weir::tool::report
