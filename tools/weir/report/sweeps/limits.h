// A sweep's limits in words and in a table, for the terminal and the page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::report {

inline constexpr std::string_view kNoLimit = "no limit";

// "10 messages and 2.00 kB", or kNoLimit. On a page the sizes are exact.
std::string limits_text(std::optional<std::uint64_t> count, std::optional<std::uint64_t> bytes,
                        std::optional<std::uint64_t> disk_bytes = {},
                        io::Notation notation = io::Notation::kTerminal);

// The needed, the advised and the cautious limit have a row each.
std::vector<cli::Column> choice_columns();
std::vector<cli::Cell> choice_cells(const sweep::LimitChoice& choice, const sweep::Advice& advice,
                                    io::Notation notation);

}  // namespace weir::tool::report
