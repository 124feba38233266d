// Reads the JSON of any version of Google Benchmark. An error names the file, the position and the
// cause. The limits on size and nesting are those of the JSON reader.
#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "tools/weir/results/results.h"

namespace weir::tool::results {

absl::StatusOr<Results> read_results(const std::filesystem::path& path);

// `bytes` are a file's content, in any encoding that read_results accepts.
absl::StatusOr<Results> parse_results(std::string_view bytes, std::string_view source);

}  // namespace weir::tool::results
