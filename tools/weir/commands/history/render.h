// A history and its shifts as text. The drawing of trends belongs to the report.
#pragma once

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/history/store.h"
#include "tools/weir/formats/history/trend.h"

namespace weir::tool::history {

cli::Table table_of_runs(const History& history);
io::Json json_of_runs(const History& history);

// The worst first.
io::Json json_of_shifts(const Trends& trends);

}  // namespace weir::tool::history
