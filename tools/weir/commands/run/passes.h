// Where a run's time goes after its first pass: to the contenders that can win, and then to the
// questions that are still open.
#pragma once

#include <optional>
#include <string>

#include "tools/weir/report/benchmarks/suite.h"

namespace weir::tool::run {

struct Pass {
  const char* title = "";
  std::string pattern{};  // Matches its rows and no others.
  unsigned rounds = 0;
};

// Nothing unless the default suite has only screened its rows.
std::optional<Pass> pass_of_finalists(const report::Suite& suite);

// Nothing if every choice of a queue, and every case against the best peer, is decided.
std::optional<Pass> pass_of_undecided(const report::Suite& suite);

}  // namespace weir::tool::run
