// Reads the JSON of any version of Google Benchmark. An error names the file, the position and the
// cause. Limits: 256 MiB, 64 levels of nesting, 1,000 counters for one benchmark.
#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::results {

absl::StatusOr<Results> read_results(const std::string& path);

// `text` is UTF-8, as from io::read_text. `source` names it in errors.
absl::StatusOr<Results> parse_results(std::string_view text, std::string_view source);

absl::StatusOr<Results> results_from_json(const io::Json& document, std::string_view source);

}  // namespace weir::tool::results
