// The exit codes of the weir command.
#pragma once

#include <absl/status/status.h>

namespace weir::tool::cli {

enum class Exit {
  kOk = 0,
  kRegression = 1,    // Also a missed budget, or a scenario that differs from its `expect`.
  kBadInput = 2,      // Bad usage or bad input.
  kFailed = 3,        // A benchmark failed or went missing, or nothing could be compared.
  kInconclusive = 4,  // Undecided, and too doubtful to pass.
  kInterrupted = 130,
};

// The code that wins where both apply: 130, then 2, 1, 3, 4 and 0.
Exit worst(Exit first, Exit second);

// kCancelled is 130. kAborted, kDataLoss, kDeadlineExceeded, kInternal, kUnavailable and kUnknown
// say that the work failed, and are 3. Every other error is the input's, and is 2.
Exit exit_for(const absl::Status& status);

}  // namespace weir::tool::cli
