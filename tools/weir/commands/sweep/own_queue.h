// A user's queue, loaded from a module, beside the engine in a sweep.
#pragma once

#include <string>

#include <absl/status/status.h>

#include "tools/weir/commands/sweep/experiment.h"

namespace weir::tool::sweep {

struct OwnQueueChoice {
  std::string module{};
  std::string subject{};  // May be empty if the module has only one queue.
};

// Adds a model for each of the experiment's strategies that the queue can follow. With no choice
// made, it does nothing.
absl::Status add_own_queue(const OwnQueueChoice& choice, Experiment& experiment);

}  // namespace weir::tool::sweep
