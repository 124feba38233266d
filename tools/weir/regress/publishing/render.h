// A comparison as text, for people and for CI systems. Rows appear in the order given.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/compare/comparison.h"

namespace weir::tool::compare {

// GitHub takes comments of up to 65,536 characters.
inline constexpr std::size_t kLargestMarkdownBytes = 60'000;

std::string render_terminal(const Comparison& comparison, bool color);

// Leaves out the last rows, and says so, to stay within kLargestMarkdownBytes.
std::string render_markdown(const Comparison& comparison);

std::string render_json(const Comparison& comparison);

// Has a failure or an error exactly where the exit code is not 0.
std::string render_junit(const Comparison& comparison, bool strict);

// The candidate's values of one direction, for github-action-benchmark's custom tools.
std::string render_action_benchmark(const Comparison& comparison, Better better);

// A heading and a line for each function, as raw text.
std::vector<std::string> describe_diagnosis(const Diagnosis& diagnosis);
io::Json json_of_functions(const Diagnosis& diagnosis);

// With the unit that the metric's name implies.
std::string format_value(std::string_view metric, double value);

// As in "real_time is 12.3 ns; the budget is at most 10.0 ns".
std::string describe_budget(const BudgetCheck& check);

}  // namespace weir::tool::compare
