#include "tools/weir/formats/results/contest.h"

#include <algorithm>
#include <set>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::results {

bench::Guarantees guarantees_of(const Context& context, std::string_view contender) {
  const auto field = [&](std::string_view part) {
    return std::string(context.field(io::cat("weir_contender.", contender, '.', part)));
  };
  const std::string role = field("role");
  const std::string library = field("library");
  return {.role = bench::parse_role(role.empty() && contender == "weir" ? "weir" : role),
          .has = field("has"),
          .lacks = field("lacks"),
          .promises = field("promises"),
          .groups = field("groups"),
          .library = library.empty() ? std::string(contender) : library};
}

bool is_peer_of(const bench::Guarantees& rival, const bench::Guarantees& subject) {
  if (rival.library == subject.library) return false;
  if (rival.role == bench::Role::kWeir) return subject.role != bench::Role::kWeir;
  if (rival.role == bench::Role::kBare) return subject.role == bench::Role::kBare;
  return bench::is_peer(rival.role);
}

// The first files list no promises, only what a contender lacks.
bool keeps_one_order(const bench::Guarantees& guarantees) {
  return guarantees.promises.empty() ? guarantees.lacks.find("order") == std::string::npos
                                     : guarantees.promises.find("one-order") != std::string::npos;
}

std::size_t Rival::rounds() const {
  std::size_t fewest = SIZE_MAX;
  for (const Benchmark* row : rows) fewest = std::min(fewest, rounds_of(row, kRealTime).size());
  return fewest;
}

std::vector<Round> rounds_of_lead(const Rival& one, const Rival& other, std::string_view metric) {
  std::vector<std::vector<Round>> cases;
  cases.reserve(one.rows.size());
  for (std::size_t i = 0; i < one.rows.size(); ++i) {
    cases.push_back(paired_rounds(other.rows[i], one.rows[i], metric));
  }
  return cases.size() == 1 ? cases.front() : geometric_means(cases);
}

std::map<std::string, Contest> Contest::by_case(const Results& results) {
  std::map<std::string, Contest> all;
  for (const Benchmark& row : results.benchmarks) {
    if (row.outcome != Outcome::kMeasured) continue;
    const std::string_view name = row_name(row.name);
    const std::string contender(name.substr(name.rfind('/') + 1));
    all[std::string(name.substr(0, name.rfind('/')))].rivals_.push_back(
        {contender, guarantees_of(results.context, contender), {&row}});
  }
  return all;
}

Contest Contest::joined(std::span<const Contest* const> cases) {
  std::map<std::string_view, Rival> by_name;
  for (const Contest* contest : cases) {
    for (const Rival& each : contest->rivals_) {
      const auto [place, added] = by_name.try_emplace(each.contender, each);
      if (!added) place->second.rows.push_back(each.rows.front());
    }
  }
  Contest all;
  for (auto& [name, rival] : by_name) {
    if (rival.rows.size() == cases.size()) all.rivals_.push_back(std::move(rival));
  }
  return all;
}

const Rival* Contest::find(std::string_view contender) const {
  return best([contender](const Rival& each) { return each.contender == contender; });
}

const Rival* Contest::best(const Test& passes, std::string_view metric) const {
  const auto is_full = [](const Rival& each) { return each.rounds() >= kRoundsForAnInterval; };
  const auto beats = [&](const Rival& one, const Rival& other) {
    if (is_full(one) != is_full(other)) return is_full(one);
    return ratio_of(rounds_of_lead(one, other, metric)).value_or(Ratio()).value > 1;
  };
  const Rival* leader = nullptr;
  for (const Rival& each : rivals_) {
    const auto has_it = [metric](const Benchmark* row) { return row->typical(metric) > 0; };
    if (!passes(each) || !std::all_of(each.rows.begin(), each.rows.end(), has_it)) continue;
    if (leader == nullptr || beats(each, *leader)) leader = &each;
  }
  return leader;
}

std::vector<const Rival*> Contest::libraries(const Test& passes) const {
  // No run has more, and the time goes with the square of their number.
  constexpr std::size_t kMostLibraries = 64;
  std::vector<const Rival*> ranked;
  std::set<std::string_view> seen;
  const Test is_new = [&](const Rival& each) {
    return !seen.contains(each.guarantees.library) && passes(each);
  };
  while (const Rival* const next = ranked.size() < kMostLibraries ? best(is_new) : nullptr) {
    ranked.push_back(next);
    seen.insert(next->guarantees.library);
  }
  return ranked;
}

}  // namespace weir::tool::results
