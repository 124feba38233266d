// An experiment and its host in the terms of a saved result.
#pragma once

#include <string>

#include "tools/weir/commands/sweep/experiment.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

WorkloadSummary summarise(const Experiment& experiment);

Host this_host();

// "0.9", "2", "0.583".
std::string load_text(double load);

}  // namespace weir::tool::sweep
