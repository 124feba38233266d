// The C++ that sets a queue up as advised.
#pragma once

#include <span>
#include <string>

#include "bench/workload/engine_queue.h"

namespace weir::tool::sweep {

std::string code_for(const bench::EngineSetup& setup, bench::Strategy strategy,
                     std::span<const bench::Flow> flows);

}  // namespace weir::tool::sweep
