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
inline constexpr std::uint64_t kLongHunt = 8'000;

// For a fault that has been put in on purpose. It takes turns at the programs until one fails, so
// that an easy fault is found at once.
std::optional<sim::Failure> hunt(std::uint64_t executions, const std::string& weakened = "");

// True unless WEIR_CHECK_ONLY is set, and is no part of this name of a site or a fault.
bool is_chosen(std::string_view name);

// Empty if there is no failure.
std::string report_of(const std::optional<sim::Failure>& failure);

}  // namespace weir::test
