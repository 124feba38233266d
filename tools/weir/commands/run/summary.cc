#include "tools/weir/commands/run/summary.h"

#include <algorithm>
#include <map>

#include "bench/harness/role.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/report/benchmarks/advice.h"
#include "tools/weir/report/benchmarks/queue_name.h"

namespace weir::tool::run {
namespace {

using results::Benchmark;
using Rounds = std::vector<results::Round>;

class Contests {
 public:
  explicit Contests(const results::Results& results)
      : by_case_(results::Contest::by_case(results)) {}

  // "CASE/CONTENDER", where the contender may be a group, which stands for its best.
  [[nodiscard]] const Benchmark* find(const std::string& name, std::string_view metric) const {
    const auto contest = by_case_.find(bench::case_of(name));
    if (contest == by_case_.end()) return nullptr;
    const auto is_meant = [wanted = bench::contender_of(name)](const results::Rival& each) {
      return bench::stands_for(wanted, each.contender, each.guarantees.role,
                               each.guarantees.groups);
    };
    const results::Rival* const best = contest->second.best(is_meant, metric);
    return best != nullptr ? best->rows.front() : nullptr;
  }

 private:
  std::map<std::string, results::Contest> by_case_;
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

io::Json choice_json(const report::Choice& choice) {
  if (choice.queue == nullptr) return {};
  io::Json tied = io::Json::array();
  for (const results::Rival* each : choice.tied_with) tied.push_back(report::queue_in_words(*each));
  return io::Json::object({{"contender", choice.queue->contender},
                           {"queue", report::queue_in_words(*choice.queue)},
                           {"clear", choice.tied_with.empty()},
                           {"tied_with", tied}});
}

io::Json advice_json(const report::Suite& suite) {
  io::Json all = io::Json::array();
  for (const report::Load& load : report::loads_of(suite)) {
    io::Json item = io::Json::object({{"load", load.name}});
    for (const report::Need& need : report::kNeeds) {
      item.set(need.key, choice_json(report::choose(load, need)));
    }
    all.push_back(std::move(item));
  }
  return all;
}

io::Json overall_json(const report::Suite& suite, const report::Headline& headline) {
  io::Json overall;
  if (const auto ratio = report::overall_ratio(report::overall_duels(suite, headline))) {
    add_ratio(overall = io::Json::object(), "ratio", *ratio);
  }
  return overall;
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
  io::Json headlines = io::Json::array();
  for (const report::Headline& each : report::headlines_of(suite)) {
    headlines.push_back(io::Json::object({{"contender", each.contender},
                                          {"only_one_order", each.only_one_order},
                                          {"overall", overall_json(suite, each)}}));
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
                           {"overall", overall_json(suite, {suite.subject})},
                           {"headlines", headlines},
                           {"advice", advice_json(suite)},
                           {"cases", cases},
                           {"targets", targets}});
}

}  // namespace weir::tool::run
