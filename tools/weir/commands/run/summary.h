// What a run shows: weir against the best peer in each case, and the targets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "bench/harness/target.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/results/ratio.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::run {

using results::Ratio;

struct CaseSummary {
  std::string name;
  // weir's row, or the case's first where it has none. Points into the results.
  const results::Benchmark* subject = nullptr;
  const results::Benchmark* best_peer = nullptr;
  std::optional<Ratio> speedup{};
};

struct TargetSummary {
  bench::Target target;
  Ratio measured;

  // "met", "missed", "aim met" or "aim missed".
  [[nodiscard]] std::string verdict() const;
};

struct Summary {
  std::vector<CaseSummary> cases;
  std::vector<TargetSummary> targets;  // Only those whose rows all ran.
  std::vector<const results::Benchmark*> failures;
};

absl::StatusOr<Summary> summarise(const results::Results& results);

std::string contender_of(const results::Benchmark& row);

io::Json to_json(const Summary& summary);

}  // namespace weir::tool::run
