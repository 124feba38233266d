// A plan and its host in the terms of a saved result.
#pragma once

#include <string>

#include "tools/weir/sweep/plan.h"
#include "tools/weir/sweep/result.h"

namespace weir::tool::sweep {

WorkloadSummary summarise(const Plan& plan);

Host this_host();

// "0.9", "2", "0.583".
std::string load_text(double load);

}  // namespace weir::tool::sweep
