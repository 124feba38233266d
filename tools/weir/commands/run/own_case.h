// The flags with which a user describes a case, as options of `weir run`.
#pragma once

#include <map>
#include <string>

#include "tools/weir/base/cli/command.h"

namespace weir::tool::run {

// By the flag's name, the value as weir-bench takes it. Empty unless the flag was given.
using OwnCase = std::map<std::string, std::string>;

void add_own_case_options(cli::Command& command, OwnCase& values);

}  // namespace weir::tool::run
