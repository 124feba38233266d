// A user's queue, from a module, as a queue under test. Its messages state their sizes, and own no
// bodies.
#pragma once

#include <optional>

#include "bench/contenders/module.h"
#include "bench/workload/engine_queue.h"

namespace weir::bench {

// Unset if the queue cannot follow that strategy. Of `setup`, only the two limits count.
std::optional<QueueModel> module_model(const ModuleEntry& entry, const EngineSetup& setup,
                                       Strategy strategy);

}  // namespace weir::bench
