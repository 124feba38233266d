// Replaces the global operator new with one that counts. For a program of one thread.
#pragma once

#include <cstdint>

namespace weir::bench {

std::uint64_t allocations_so_far() noexcept;

}  // namespace weir::bench
