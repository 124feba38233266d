// A run's summary as tables for a terminal.
#pragma once

#include <string>

#include "tools/weir/commands/run/summary.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::run {

std::string to_text(const results::Context& context, const Summary& summary);

}  // namespace weir::tool::run
