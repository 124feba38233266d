// What an iteration of any Google Benchmark benchmark costs, function by function.
#pragma once

#include <span>
#include <string>

#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/regress/pairing/program.h"
#include "tools/weir/regress/profiles/callgrind.h"

namespace weir::tool::gate {

// In instructions, for one iteration of the timed loop. Needs valgrind.
absl::StatusOr<Profile> count_instructions(Invocation invocation,
                                           const results::Benchmark& benchmark);

// Its second half: `own` is a benchmark of `run`, which made two repetitions and wrote `dumps`.
// Refuses a count that cannot be true.
absl::StatusOr<Profile> profile_of_loop(std::span<const Dump> dumps, const results::Results& run,
                                        const results::Benchmark& own);

// Profiles the benchmark of `row` in both programs, with callgrind or else with perf. Whatever
// goes wrong becomes the note.
compare::Diagnosis diagnose(const Invocation& base, const Invocation& candidate,
                            const compare::Row& row);

}  // namespace weir::tool::gate
