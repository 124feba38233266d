// The text of --help.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/cli/command.h"

namespace weir::tool::cli {

// `path` is what the user types to reach the command, as in "weir history add".
std::string help_text(const CommandSpec& command, std::string_view path);

}  // namespace weir::tool::cli
