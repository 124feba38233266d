// What each feature costs, beside the same thing behind a mutex.
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "bench/suites/features/cases.h"

namespace weir::bench {
namespace {

Row row_of(const std::shared_ptr<const FeatureCase>& contest, const Contender& contender) {
  const auto run = [contest, &contender](const Trial& trial) -> absl::StatusOr<Sample> {
    try {
      return run_traffic(contest->traffic, contender, trial);
    } catch (const std::system_error& error) {  // There is no file, or no descriptor.
      return absl::UnavailableError(error.what());
    }
  };
  return {.case_name = contest->name, .contender = contender.name, .run = run, .slices = 3};
}

void add_feature_rows(Registry& registry) {
  registry.describe(kFeaturePeer, {.role = Role::kMutex,
                                   .has = "count limit, byte limit, the feature of its row",
                                   .lacks = "lock-freedom, statistics",
                                   .promises = "one-order byte-limit",
                                   .library = kFeaturePeer});
  std::vector<Target> targets;
  for (FeatureCase& each : feature_cases(registry.topology())) {
    const auto contest = std::make_shared<const FeatureCase>(std::move(each));
    Row weir = row_of(contest, contest->weir);
    Row peer = row_of(contest, contest->peer);
    if (targets.empty() || targets.back().title != contest->title) {
      targets.push_back({.title = contest->title, .comparisons = {}, .must = 0.8, .aim = 2});
    }
    targets.back().comparisons.push_back({weir.name(), peer.name()});
    registry.add(std::move(weir));
    registry.add(std::move(peer));
  }
  for (Target& target : targets) registry.add(std::move(target));
}

// Last, because its targets are many.
const RowSource kFeatureRows(add_feature_rows, 200);

}  // namespace
}  // namespace weir::bench
