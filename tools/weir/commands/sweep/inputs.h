// Turns the command line's files and flags into an experiment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/experiment.h"
#include "tools/weir/commands/sweep/own_queue.h"
#include "tools/weir/commands/sweep/settings.h"

namespace weir::tool::sweep {

struct Inputs {
  OwnQueueChoice own_queue{};
  // In any order: at most one workload, by path or by its shipped name, and one broker's file.
  std::vector<std::string> files{};
  std::vector<Assignment> flags{};  // They override the workload's settings.
  std::optional<std::string> vhost{};
  std::optional<std::string> queue{};
};

absl::StatusOr<Experiment> read_experiment(const Inputs& inputs);

}  // namespace weir::tool::sweep
