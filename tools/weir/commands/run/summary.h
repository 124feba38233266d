// What a run shows: the subject against the best peer in each case, and weir's targets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "bench/harness/target.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/results/ratio.h"
#include "tools/weir/formats/results/results.h"
#include "tools/weir/report/benchmarks/suite.h"

namespace weir::tool::run {

using results::Ratio;

struct TargetSummary {
  bench::Target target;
  Ratio measured;

  // "met", "missed", "aim met" or "aim missed".
  [[nodiscard]] std::string verdict() const;
};

// Only those whose rows all ran, and none after an emulated run.
absl::StatusOr<std::vector<TargetSummary>> judge_targets(const results::Results& results);

// The member `weir_summary` of results.json.
io::Json to_json(const report::Suite& suite, const std::vector<TargetSummary>& targets);

}  // namespace weir::tool::run
