// How far the checks search. WEIR_CHECK_SEED is the first seed, and WEIR_CHECK_EFFORT multiplies
// the number of executions.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "tests/engine/checks/scenarios.h"

namespace weir::test {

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

// Takes turns at the scenarios until one fails, so that an easy fault is found at once.
inline std::optional<sim::Failure> hunt(std::uint64_t rounds, const std::string& weakened = "") {
  constexpr std::uint64_t kSeedsPerTurn = 250;
  const sim::Search whole = search_of(rounds);
  for (std::uint64_t round = 0; round < whole.seeds; ++round) {
    for (const auto make : {overwriting_under_readers, racing_calls, lapped_calls, pool_traffic,
                            shrinking_under_traffic, waiting_calls}) {
      const sim::Search turn{whole.first_seed + round * kSeedsPerTurn, kSeedsPerTurn, weakened};
      if (auto failure = sim::explore(turn, make)) return failure;
    }
  }
  return std::nullopt;
}

}  // namespace weir::test
