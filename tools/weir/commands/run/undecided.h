// Which rows deserve more rounds, because the first ones did not tell the subject from a peer.
#pragma once

#include <optional>
#include <string>

#include "tools/weir/report/benchmarks/suite.h"

namespace weir::tool::run {

struct MoreRounds {
  std::string pattern{};  // Matches those rows and no others.
  unsigned rounds = 0;
};

std::optional<MoreRounds> more_rounds_for(const report::Suite& suite);

}  // namespace weir::tool::run
