// summary.json: a run in a form that is small enough to commit, and that read.h reads like any
// other result. Each row takes one line, with its medians and its time in each round.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::results {

inline constexpr std::string_view kSummaryFile = "summary.json";

// The member of a row that holds its real time in each round.
inline constexpr std::string_view kRoundTimes = "weir_round_times";

// `results` were read from `document`, whose other members are kept as they are.
std::string summary_file(const io::Json& document, const Results& results);

// Whether `path` is a summary that only repeats the results.json beside it.
bool repeats_its_neighbour(const std::filesystem::path& path);

}  // namespace weir::tool::results
