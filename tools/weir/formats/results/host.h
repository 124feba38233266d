// Tells kinds of host apart. A kind is a CPU model, a CPU count and cache sizes. The host's name is
// no part of it, and neither is the clock rate, which the library samples while it varies.
#pragma once

#include <optional>
#include <string>

#include "tools/weir/formats/results/results.h"

namespace weir::tool::results {

// Such as "AMD EPYC 7763, 4 CPUs, L1d 32K L1i 32K L2 512K L3 32M".
std::string host_kind(const Context& context);

// The times of an emulated run are no measurement.
bool is_emulated(const Context& context);

// How two hosts differ, such as "2 CPUs against 4 CPUs", by what both files say. Unset if they do
// not.
std::optional<std::string> host_difference(const Context& a, const Context& b);

}  // namespace weir::tool::results
