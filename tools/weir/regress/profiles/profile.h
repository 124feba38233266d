// What an iteration of any Google Benchmark benchmark costs, function by function.
#pragma once

#include <map>
#include <string>

#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/regress/pairing/program.h"

namespace weir::tool::gate {

// For one iteration.
struct Profile {
  std::map<std::string, double> functions{};  // What each costs itself, without its callees.
  double allocations = 0;

  double total() const;
};

// In instructions, of the timed loop alone. Needs valgrind.
absl::StatusOr<Profile> count_instructions(Invocation invocation,
                                           const results::Benchmark& benchmark);

// Profiles the benchmark of `row` in both programs, with callgrind or else with perf. Whatever
// goes wrong becomes the note.
compare::Diagnosis diagnose(const Invocation& base, const Invocation& candidate,
                            const compare::Row& row);

}  // namespace weir::tool::gate
