// For a process whose sandbox kills it for the membarrier system call, or whose threads must never
// be interrupted.
#pragma once

#include "weir/internal/platform/kernel.h"

namespace weir {

// Call it before the first queue is made. Every queue then works as before, but more slowly.
inline void forbid_membarrier() noexcept { internal::Kernel::forbid_heavy_fence(); }

}  // namespace weir
