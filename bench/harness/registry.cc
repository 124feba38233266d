#include "bench/harness/registry.h"

namespace weir::bench {
namespace {

std::multimap<int, void (*)(Registry&)>& row_sources() {
  static std::multimap<int, void (*)(Registry&)> sources;
  return sources;
}

}  // namespace

Guarantees Registry::guarantees_of(const std::string& contender) const {
  const auto found = contenders_.find(contender);
  return found == contenders_.end() ? Guarantees{} : found->second;
}

RowSource::RowSource(void (*add_rows)(Registry&), int order) noexcept {
  row_sources().emplace(order, add_rows);
}

Registry RowSource::collect(Topology topology) {
  Registry registry(std::move(topology));
  for (const auto& [order, add_rows] : row_sources()) add_rows(registry);
  return registry;
}

}  // namespace weir::bench
