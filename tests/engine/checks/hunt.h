// The searches. WEIR_CHECK_SEED is the first seed, and WEIR_CHECK_EFFORT multiplies the number of
// executions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tests/engine/checks/program.h"

namespace weir::test {

// Runs all of a program's executions. One that stops inside a call does so at each step in turn,
// until the call has ended before it in all of them; `steps` is how far that came.
std::optional<sim::Failure> check(const Program& program, unsigned& steps);

// Executions of each program.
inline constexpr std::uint64_t kGlance = 32;
inline constexpr std::uint64_t kLongHunt = 60'000;

struct Quarry {
  std::string weakened{};  // A site's name.
  std::string programs{};  // Part of the names of those to search.
};

// For a fault that has been put in on purpose. It takes turns at the programs until one fails, so
// that an easy fault is found at once.
std::optional<sim::Failure> hunt(std::uint64_t executions, const Quarry& quarry = {});

// A long hunt in a child process, since a broken queue may crash. It prints what has found `name`.
bool is_found_by_a_hunt(const std::string& name, const Quarry& quarry);

// True unless WEIR_CHECK_ONLY is set, and is no part of this name of a site or a fault.
bool is_chosen(std::string_view name);

// Empty if there is no failure.
std::string report_of(const std::optional<sim::Failure>& failure);

}  // namespace weir::test
