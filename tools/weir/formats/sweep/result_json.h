// A sweep's result as JSON: `sweep.json`, and what `--format json` prints.
// Version 1 must always open. Members may be added to it; a reader ignores those it does not know.
#pragma once

#include <string_view>

#include <absl/status/statusor.h>
#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

io::Json to_json(const Result& result);

bool is_result(const io::Json& document);

// Refuses a newer version, and a run whose counts do not add up. `source` names the file in errors.
absl::StatusOr<Result> read_result(const io::Json& document,
                                   std::string_view source = "sweep.json");

}  // namespace weir::tool::sweep
