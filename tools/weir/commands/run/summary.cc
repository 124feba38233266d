#include "tools/weir/commands/run/summary.h"

#include <algorithm>
#include <map>

#include "bench/harness/role.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/report/benchmarks/answer.h"

namespace weir::tool::run {
namespace {

using results::Benchmark;
using Rounds = std::vector<results::Round>;

class Contests {
 public:
  explicit Contests(const results::Results& results) : context_(results.context) {
    for (const Benchmark& row : results.benchmarks) {
      if (row.outcome != results::Outcome::kMeasured) continue;
      rows_[bench::case_of(std::string(results::row_name(row.name)))].push_back(&row);
    }
  }

  // "CASE/CONTENDER", where the contender may be a group, which stands for its best.
  [[nodiscard]] const Benchmark* find(const std::string& name, std::string_view metric) const {
    const auto rivals = rows_.find(bench::case_of(name));
    if (rivals == rows_.end()) return nullptr;
    const std::string wanted = bench::contender_of(name);
    const Benchmark* best = nullptr;
    for (const Benchmark* row : rivals->second) {
      const std::string contender = bench::contender_of(std::string(results::row_name(row->name)));
      const bench::Role role =
          bench::parse_role(context_.field("weir_contender." + contender + ".role"));
      const bool eligible = bench::stands_for(
          wanted, contender, role, context_.field("weir_contender." + contender + ".groups"));
      if (eligible && row->typical(metric) &&
          (best == nullptr || row->typical(metric) < best->typical(metric))) {
        best = row;
      }
    }
    return best;
  }

 private:
  const results::Context& context_;
  std::map<std::string, std::vector<const Benchmark*>> rows_;
};

Rounds compare(const Contests& contests, const bench::Target& target,
               const bench::Comparison& pair) {
  const Benchmark* const row = contests.find(pair.row, target.metric);
  if (pair.baseline.empty()) {
    Rounds alone;
    for (const double value : results::rounds_of(row, target.metric)) alone.push_back({value});
    return alone;
  }
  const Benchmark* const baseline = contests.find(pair.baseline, target.metric);
  return target.bound == bench::Bound::kAtLeast
             ? results::paired_rounds(baseline, row, target.metric)
             : results::paired_rounds(row, baseline, target.metric);
}

std::optional<Ratio> judge(const Contests& contests, const bench::Target& target) {
  std::vector<Rounds> all;
  for (const bench::Comparison& pair : target.comparisons) {
    if (all.emplace_back(compare(contests, target, pair)).empty()) return std::nullopt;
  }
  if (all.empty()) return std::nullopt;
  if (target.combine == bench::Combine::kWorst) {
    const auto [least, most] = std::minmax_element(all.begin(), all.end(), [](auto& a, auto& b) {
      return results::ratio_of(a)->value < results::ratio_of(b)->value;
    });
    return results::ratio_of(target.bound == bench::Bound::kAtLeast ? *least : *most);
  }
  return results::ratio_of(results::geometric_means(all));
}

void add_ratio(io::Json& object, std::string_view key, const Ratio& ratio) {
  object.set(key, ratio.value);
  object.set("low", ratio.interval ? io::Json(ratio.interval->low) : io::Json());
  object.set("high", ratio.interval ? io::Json(ratio.interval->high) : io::Json());
}

io::Json advice_json(const report::Suite& suite) {
  const auto choice = [](const report::Choice& made) {
    if (made.contender.empty()) return io::Json();
    return io::Json::object({{"contender", made.contender}, {"clear", made.clear}});
  };
  io::Json all = io::Json::array();
  for (const report::Advice& advice : report::advise(suite)) {
    all.push_back(io::Json::object({{"load", advice.load},
                                    {"one_order", choice(advice.one_order)},
                                    {"any_order", choice(advice.any_order)},
                                    {"no_byte_limit", choice(advice.no_byte_limit)}}));
  }
  return all;
}

}  // namespace

std::string TargetSummary::verdict() const {
  const auto reaches = [this](std::optional<double> goal) {
    return goal && (target.bound == bench::Bound::kAtLeast ? measured.value >= *goal
                                                           : measured.value <= *goal);
  };
  if (reaches(target.aim)) return "aim met";
  if (!target.must) return "aim missed";
  return reaches(target.must) ? "met" : "missed";
}

absl::StatusOr<std::vector<TargetSummary>> judge_targets(const results::Results& results) {
  WEIR_ASSIGN_OR_RETURN(const auto targets, bench::targets_in({results.context.fields.begin(),
                                                               results.context.fields.end()}));
  std::vector<TargetSummary> judged;
  if (results::is_emulated(results.context)) return judged;
  const Contests contests(results);
  for (const bench::Target& target : targets) {
    if (const std::optional<Ratio> measured = judge(contests, target)) {
      judged.push_back({target, *measured});
    }
  }
  return judged;
}

io::Json to_json(const report::Suite& suite, const std::vector<TargetSummary>& judged) {
  io::Json cases = io::Json::array();
  for (const report::Case& each : suite.cases) {
    if (!each.speedup || suite.emulated) continue;
    io::Json item =
        io::Json::object({{"case", each.name}, {"best_peer", each.best_peer()->contender}});
    add_ratio(item, "ratio", *each.speedup);
    cases.push_back(std::move(item));
  }
  io::Json overall;
  if (const std::optional<Ratio> ratio = report::overall_ratio(suite)) {
    add_ratio(overall = io::Json::object(), "ratio", *ratio);
  }
  io::Json targets = io::Json::array();
  for (const TargetSummary& each : judged) {
    const bench::Target& target = each.target;
    io::Json item = io::Json::object(
        {{"title", target.title},
         {"bound", target.bound == bench::Bound::kAtLeast ? "at_least" : "at_most"},
         {"must", target.must},
         {"aim", target.aim},
         {"verdict", each.verdict()}});
    add_ratio(item, "measured", each.measured);
    targets.push_back(std::move(item));
  }
  return io::Json::object({{"subject", suite.subject},
                           {"overall", overall},
                           {"advice", advice_json(suite)},
                           {"cases", cases},
                           {"targets", targets}});
}

}  // namespace weir::tool::run
