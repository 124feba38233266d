#include "tools/weir/regress/stats/holm.h"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace weir::tool::stats {

std::vector<double> holm(std::span<const double> p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return p_values[a] < p_values[b]; });
  std::vector<double> adjusted(p_values.size());
  double largest = 0;
  std::size_t left = order.size();
  for (const std::size_t index : order) {
    largest = std::max(largest, p_values[index] * static_cast<double>(left--));
    adjusted[index] = std::min(1.0, largest);
  }
  return adjusted;
}

}  // namespace weir::tool::stats
