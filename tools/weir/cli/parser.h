// Finds the command that the arguments choose, and fills its variables.
#pragma once

#include <string>
#include <vector>

#include "tools/weir/cli/command.h"

namespace weir::tool::cli {

struct Request {
  const CommandSpec* command = nullptr;  // The one to run; or null, and
  std::string text;                      // the help or the version to print.
};

absl::StatusOr<Request> parse_arguments(const CommandSpec& program,
                                        std::vector<std::string> arguments);

}  // namespace weir::tool::cli
