// Counts a program's instructions and allocations under callgrind. In a Google Benchmark program,
// each benchmark is a path. Any other program calls its function weir_count_mark before and
// after each path, or on x86-64 runs it in one call of its function weir_counted. It prints JSON
// that says what those paths were, in order:
//
//   {"build": ..., "paths": [{"name": ..., "operations": ..., "allocations": ...}]}
#pragma once

#include <string>

#include "tools/weir/formats/counts/baseline.h"
#include "tools/weir/regress/pairing/program.h"

namespace weir::tool::counts {

struct Counted {
  std::string build{};
  Costs costs{};
};

absl::StatusOr<Counted> count_under_callgrind(gate::Invocation invocation);

}  // namespace weir::tool::counts
