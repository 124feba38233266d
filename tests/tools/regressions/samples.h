// Made-up results, and ways to look into a verdict.
#pragma once

#include <string>
#include <string_view>

#include "tests/support/commands.h"
#include "tests/support/scratch.h"

namespace weir::test {

// A file of `rows`, of which each ends in a comma.
std::string results_of(std::string rows, std::string_view context = R"("num_cpus": 2)");

// One row; `more` is further members, each after a comma.
std::string row_of(std::string_view name, double time, std::string_view more = "");

// Ten rows within 1% of `time`.
std::string repeated(std::string_view name, double time, std::string_view more = "");

// From the JSON that a command printed; null if there is no such row.
tool::io::Json row_in(const Outcome& outcome, std::string_view name,
                      std::string_view metric = "real_time");
std::string verdict_in(const Outcome& outcome, std::string_view name,
                       std::string_view metric = "real_time");

// What the line prints. It must succeed, and may make commits.
std::string shell_in(const Scratch& scratch, const std::string& line);

std::string sample_path(std::string_view name);

}  // namespace weir::test
