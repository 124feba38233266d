#include "tools/weir/base/cli/exit.h"

#include <initializer_list>

namespace weir::tool::cli {

Exit worst(Exit first, Exit second) {
  for (const Exit code : {Exit::kInterrupted, Exit::kBadInput, Exit::kRegression, Exit::kFailed,
                          Exit::kInconclusive}) {
    if (first == code || second == code) return code;
  }
  return Exit::kOk;
}

Exit exit_for(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return Exit::kOk;
    case absl::StatusCode::kCancelled:
      return Exit::kInterrupted;
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kDataLoss:
    case absl::StatusCode::kDeadlineExceeded:
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kUnknown:
      return Exit::kFailed;
    default:
      return Exit::kBadInput;
  }
}

}  // namespace weir::tool::cli
