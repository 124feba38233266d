// The report's section for a history file: where results shifted, and a line for each metric.
#pragma once

#include "tools/weir/formats/history/trend.h"
#include "tools/weir/report/page/document.h"

namespace weir::tool::report {

// The worst first.
Listing shift_listing(const history::Trends& trends, Notation notation);

Section trend_section(const history::Trends& trends);

bool is_emulated(const history::Trend& trend);

}  // namespace weir::tool::report
