// Saved results as one CSV table of unrounded numbers: a row for each run of a sweep, each metric
// of a benchmark, and each point of a trend. A mix of kinds has the columns of all of them.
#pragma once

#include <string>

#include "tools/weir/report/saved.h"

namespace weir::tool::report {

std::string render_csv(const Saved& saved);

}  // namespace weir::tool::report
