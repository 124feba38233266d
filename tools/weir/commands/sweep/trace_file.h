// Reads a user's traces, in bounded memory. docs/sweep.md has the format.
// Errors read "path:line: cause".
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/trace.h"
#include "bench/workload/workload.h"
#include "tools/weir/commands/sweep/trace_format.h"

namespace weir::tool::sweep {

struct Traces {
  std::vector<std::shared_ptr<const bench::Trace>> traces{};  // Each in order of time.
  std::vector<bench::Flow> flows{};
  std::vector<std::string> readings{};  // For each file, its columns and units, in a sentence.
};

// The working copies go into `folder`.
absl::StatusOr<Traces> read_traces(const std::vector<std::string>& paths, const std::string& folder,
                                   const TraceFormat& format = {});

}  // namespace weir::tool::sweep
