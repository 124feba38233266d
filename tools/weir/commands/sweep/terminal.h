// A sweep's result for a terminal: a table for each load, and then the advice.
#pragma once

#include <string>

#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

std::string to_terminal(const Result& result);

}  // namespace weir::tool::sweep
