// weir compare: judges saved Google Benchmark results.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::compare {

cli::Command compare_command();

}  // namespace weir::tool::compare
