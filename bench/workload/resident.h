// The memory that this process really holds.
#pragma once

#include <cstdint>

namespace weir::bench {

// 0 where the system does not say.
std::uint64_t resident_bytes();
std::uint64_t physical_memory_bytes();

// Gives freed memory back to the system, so that one run's does not hide the next one's growth.
void release_free_memory();

}  // namespace weir::bench
