// Which rows a run measures, and for how long.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/harness/registry.h"

namespace weir::bench {

struct Selection {
  std::string suite = "full";
  std::string pattern{};  // A POSIX extended expression, searched for in CASE/CONTENDER.
  std::string part{};     // "I/N". Whole cases are dealt out, so every ratio is within one run.
  std::string subject{};  // The contender that the run is about; weir if empty.
};

struct Plan {
  std::vector<const Row*> rows;
  // The suite's own choices.
  unsigned rounds = 1;
  std::chrono::nanoseconds slice{};
};

// A selection of nothing is an error that says why.
absl::StatusOr<Plan> make_plan(const Registry& registry, const Selection& selection);

}  // namespace weir::bench
