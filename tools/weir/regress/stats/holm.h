// One chance of a false alarm for many tests.
#pragma once

#include <span>
#include <vector>

namespace weir::tool::stats {

// Holm's adjustment. Rejecting where the result is at most alpha makes any false rejection at most
// that likely, however the tests depend on each other.
std::vector<double> holm(std::span<const double> p_values);

}  // namespace weir::tool::stats
