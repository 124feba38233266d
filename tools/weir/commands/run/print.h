// A run's answer for a terminal, and the rows behind it.
#pragma once

#include <string>

#include "tools/weir/report/benchmarks/suite.h"

namespace weir::tool::run {

// Which rows follow the answer. A run that has no advice to give shows at least the leaders.
enum class Rows {
  kNone,
  kLeaders,  // The subject and its best peer. Of a single case, the best row of each queue.
  kAll,
};

std::string to_text(const report::Suite& suite, Rows rows);

}  // namespace weir::tool::run
