#include "tools/weir/commands/run/summary.h"

#include <algorithm>
#include <limits>
#include <map>

#include "bench/harness/role.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/results/host.h"

namespace weir::tool::run {
namespace {

using results::Benchmark;
using Rounds = std::vector<results::Round>;

class Contests {
 public:
  explicit Contests(const results::Results& results) : context_(results.context) {
    for (const Benchmark& row : results.benchmarks) {
      if (row.outcome != results::Outcome::kMeasured) continue;
      const std::string name = bench::case_of(std::string(results::row_name(row.name)));
      if (rows_[name].empty()) names_.push_back(name);
      rows_[name].push_back(&row);
    }
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const Benchmark* first(const std::string& name) const { return rows_.at(name)[0]; }

  // "CASE/CONTENDER", where the contender may be kBestPeer or kBestMutex.
  [[nodiscard]] const Benchmark* find(const std::string& name, std::string_view metric) const {
    const auto rivals = rows_.find(bench::case_of(name));
    if (rivals == rows_.end()) return nullptr;
    const std::string wanted = bench::contender_of(name);
    const Benchmark* best = nullptr;
    for (const Benchmark* row : rivals->second) {
      const std::string contender = contender_of(*row);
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
  std::vector<std::string> names_;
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
  std::size_t whole_rounds = std::numeric_limits<std::size_t>::max();
  for (const bench::Comparison& pair : target.comparisons) {
    whole_rounds = std::min(whole_rounds, all.emplace_back(compare(contests, target, pair)).size());
  }
  if (all.empty() || whole_rounds == 0) return std::nullopt;
  if (target.combine == bench::Combine::kWorst) {
    const auto [least, most] = std::minmax_element(all.begin(), all.end(), [](auto& a, auto& b) {
      return results::ratio_of(a)->value < results::ratio_of(b)->value;
    });
    return results::ratio_of(target.bound == bench::Bound::kAtLeast ? *least : *most);
  }
  Rounds means;
  for (std::size_t round = 0; round < whole_rounds; ++round) {
    std::vector<double> across;
    for (const Rounds& each : all) across.push_back(each[round].ratio());
    means.push_back({bench::stats::geometric_mean(across)});
  }
  return results::ratio_of(means);
}

void add_ratio(io::Json& object, std::string_view key, const Ratio& ratio) {
  object.set(key, ratio.value);
  object.set("low", ratio.interval ? io::Json(ratio.interval->low) : io::Json());
  object.set("high", ratio.interval ? io::Json(ratio.interval->high) : io::Json());
}

}  // namespace

std::string contender_of(const Benchmark& row) {
  return bench::contender_of(std::string(results::row_name(row.name)));
}

std::string TargetSummary::verdict() const {
  const auto reaches = [this](std::optional<double> goal) {
    return goal && (target.bound == bench::Bound::kAtLeast ? measured.value >= *goal
                                                           : measured.value <= *goal);
  };
  if (reaches(target.aim)) return "aim met";
  if (!target.must) return "aim missed";
  return reaches(target.must) ? "met" : "missed";
}

absl::StatusOr<Summary> summarise(const results::Results& results) {
  Summary summary;
  for (const Benchmark& row : results.benchmarks) {
    if (row.outcome == results::Outcome::kError) summary.failures.push_back(&row);
  }
  // An emulator's times say nothing of the hardware, so they are ranked against nothing.
  const bool ranked = !results::is_emulated(results.context);
  const Contests contests(results);
  for (const std::string& name : contests.names()) {
    const Benchmark* const weir = contests.find(name + "/weir", results::kRealTime);
    CaseSummary& each = summary.cases.emplace_back(
        CaseSummary{name, weir != nullptr ? weir : contests.first(name)});
    if (weir == nullptr || !ranked) continue;
    each.best_peer = contests.find(name + "/" + bench::kBestPeer, results::kRealTime);
    each.speedup = results::speedup(weir, each.best_peer);
  }
  WEIR_ASSIGN_OR_RETURN(const auto targets, bench::targets_in({results.context.fields.begin(),
                                                               results.context.fields.end()}));
  for (const bench::Target& target : targets) {
    const std::optional<Ratio> measured = judge(contests, target);
    if (measured && ranked) summary.targets.push_back({target, *measured});
  }
  return summary;
}

io::Json to_json(const Summary& summary) {
  io::Json cases = io::Json::array();
  for (const CaseSummary& each : summary.cases) {
    if (!each.speedup) continue;
    io::Json item =
        io::Json::object({{"case", each.name}, {"best_peer", contender_of(*each.best_peer)}});
    add_ratio(item, "ratio", *each.speedup);
    cases.push_back(std::move(item));
  }
  io::Json targets = io::Json::array();
  for (const TargetSummary& each : summary.targets) {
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
  return io::Json::object({{"cases", cases}, {"targets", targets}});
}

}  // namespace weir::tool::run
