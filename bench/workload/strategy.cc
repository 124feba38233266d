#include "bench/workload/strategy.h"

#include <utility>

namespace weir::bench {
namespace {

constexpr std::array<std::pair<std::string_view, QueueKind>, 4> kKindNames{
    {{"flows", QueueKind::kFlows},
     {"lanes", QueueKind::kLanes},
     {"records", QueueKind::kRecords},
     {"totals", QueueKind::kTotals}}};

}  // namespace

std::string Strategy::name() const {
  if (spills()) return "spill";
  if (*this == kShed) return "shed";
  std::string text;
  for (const auto& [prefix, named] : kKindNames) {
    if (named == kind) text.append(prefix).push_back(':');
  }
  return text.append(to_string(overflow));
}

std::vector<Strategy> all_strategies() {
  std::vector<Strategy> all(kStrategies.begin(), kStrategies.end());
  for (const auto& named : kKindNames) {
    for (const Strategy plain : kStrategies) {
      if (!plain.spills()) all.push_back({plain.overflow, named.second});
    }
  }
  return all;
}

std::optional<Strategy> parse_strategy(std::string_view name) {
  if (name == "spill") return kSpill;
  if (name == "shed") return kShed;
  QueueKind kind = QueueKind::kPlain;
  const std::size_t colon = name.find(':');
  for (const auto& [prefix, named] : kKindNames) {
    if (prefix == name.substr(0, colon)) kind = named;
  }
  if (kind != QueueKind::kPlain) {
    if (colon == std::string_view::npos) return Strategy{.kind = kind};
    name.remove_prefix(colon + 1);
  }
  const std::optional<Overflow> overflow = parse_overflow(name);
  if (!overflow) return std::nullopt;
  return Strategy{*overflow, kind};
}

}  // namespace weir::bench
