// Which strategies meet the user's goals at one load, and with what limits.
//
// A run ends, so enough room would absorb any overload. Advice takes the traffic to go on, and
// rules out whatever meets the goals only because it stopped.
#pragma once

#include <span>
#include <string_view>

#include <absl/status/statusor.h>
#include "bench/workload/run.h"
#include "tools/weir/commands/sweep/experiment.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

// Begins the reason of a strategy whose search failed for want of the machine's disk.
inline constexpr std::string_view kNotTried = "could not be tried, as ";

// `runs` are those at this load, with the limits as given.
absl::StatusOr<Advice> advise(const Experiment& experiment, const bench::MessageStream& traffic,
                              double load, std::span<const Run> runs,
                              const bench::RunOptions& options);

}  // namespace weir::tool::sweep
