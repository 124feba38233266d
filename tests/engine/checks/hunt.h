// The search for a fault that has been put in on purpose.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tests/engine/checks/simulator.h"

namespace weir::test {

// Executions of each scenario.
inline constexpr std::uint64_t kGlance = 500;
inline constexpr std::uint64_t kLongHunt = 20'000;

// Takes turns at the scenarios until one fails, so that an easy fault is found at once.
std::optional<sim::Failure> hunt(std::uint64_t executions, const std::string& weakened = "");

// True unless WEIR_CHECK_ONLY is set, and is no part of this name of a site or a fault.
bool is_chosen(std::string_view name);

}  // namespace weir::test
