// `weir report`: draws saved results.
#pragma once

#include "tools/weir/base/cli/command.h"

namespace weir::tool::report {

cli::Command report_command();

}  // namespace weir::tool::report
