// How far the checks search. WEIR_CHECK_SEED is the first seed, and WEIR_CHECK_EFFORT multiplies
// the number of executions.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "tests/engine/checks/simulator.h"

namespace weir::test {

// A livelock takes long to report, so this is kept low.
inline constexpr std::uint64_t kMostStepsOfAHunt = 100'000;

inline sim::Search search_of(std::uint64_t executions, const std::string& weakened = "") {
  const auto setting = [](const char* name) -> std::uint64_t {
    const char* const text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : 1;
  };
  return {setting("WEIR_CHECK_SEED"), executions * setting("WEIR_CHECK_EFFORT"), weakened};
}

// Empty if there is no failure.
inline std::string report_of(const std::optional<sim::Failure>& failure) {
  if (!failure) return "";
  return failure->schedule + "\nWEIR_CHECK_SEED=" + std::to_string(failure->seed) + ": " +
         failure->cause;
}

}  // namespace weir::test
