// Reads a user's traces, in bounded memory. docs/sweep.md has the format.
// Errors read "path:line: cause".
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/trace.h"
#include "bench/workload/workload.h"
#include "tools/weir/formats/traces/priorities.h"
#include "tools/weir/formats/traces/trace_format.h"

namespace weir::tool::traces {

struct Traces {
  std::vector<std::shared_ptr<const bench::Trace>> traces{};  // Each in order of time.
  std::vector<bench::Flow> flows{};
  std::vector<std::string> readings{};   // For each file, its columns and units, in a sentence.
  std::vector<std::string> omissions{};  // Likewise, for each that had rows without a time.
  Ranking ranking{};
  bool lack_sizes = false;  // Whether any row had none of its own.
};

// The working copies go into `folder`.
absl::StatusOr<Traces> read_traces(const std::vector<std::string>& paths, const std::string& folder,
                                   const TraceFormat& format = {});

}  // namespace weir::tool::traces
