// Runs a program once under callgrind, which counts the instructions of each call of the program's
// function weir_counted. The program prints JSON that says what those calls were, in order:
//
//   {"build": "GCC 12.2.0, x86_64", "paths": [{"name": ..., "operations": ..., "allocations":
//   ...}]}
#pragma once

#include <string>

#include "tools/weir/formats/counts/baseline.h"

namespace weir::tool::counts {

struct Counted {
  std::string build{};
  Costs costs{};
};

absl::StatusOr<Counted> count_under_callgrind(const std::string& program);

}  // namespace weir::tool::counts
