#include "tools/weir/commands/run/passes.h"

#include <map>
#include <set>
#include <vector>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/benchmarks/advice.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/curves.h"

namespace weir::tool::run {
namespace {

using results::Rival;
using Rivals = std::vector<const Rival*>;

// The contenders that go on, by case. Those of a case all get the same rounds, so they stay paired.
class Entrants {
 public:
  void add(const std::vector<const report::Case*>& cases, const Rivals& rivals) {
    for (const report::Case* each : cases) {
      for (const Rival* rival : rivals) {
        if (rival != nullptr) by_case_[each->name].insert(rival->contender);
      }
    }
  }

  [[nodiscard]] std::optional<Pass> pass(const char* title, unsigned rounds) const {
    if (by_case_.empty()) return std::nullopt;
    // Cases with the same contenders share a branch, which keeps the pattern quick to compile.
    std::map<std::string, std::vector<std::string>> cases_by_names;
    for (const auto& [name, names] : by_case_) {
      cases_by_names[io::join({names.begin(), names.end()}, "|")].push_back(name);
    }
    std::vector<std::string> branches;
    branches.reserve(cases_by_names.size());
    for (const auto& [names, cases] : cases_by_names) {
      branches.push_back(io::cat('(', io::join(cases, "|"), ")/(", names, ')'));
    }
    // Of the characters that a name may hold, only the dot means something in a pattern.
    std::string pattern;
    for (const char letter : io::cat("^(", io::join(branches, "|"), ")$")) {
      pattern += letter == '.' ? "[.]" : std::string(1, letter);
    }
    return Pass{title, pattern, rounds};
  }

 private:
  std::map<std::string, std::set<std::string>> by_case_;
};

// The first `least` libraries, and the next few unless they are hopeless.
Rivals contenders_for_the_lead(const results::Contest& contest, const results::Contest::Test& test,
                               std::size_t least) {
  constexpr std::size_t kMost = 4;
  Rivals ranked = contest.libraries(test);
  std::size_t kept = 0;
  while (kept < std::min(ranked.size(), kMost) &&
         (kept < least ||
          results::lead_over(*ranked[0], *ranked[kept]).value_or(results::Ratio()).value <
              report::kHopeless)) {
    ++kept;
  }
  ranked.resize(kept);
  return ranked;
}

bool is_open(const std::optional<results::Ratio>& ratio) {
  return ratio && ratio->interval && !ratio->won() && !ratio->lost();
}

}  // namespace

std::optional<Pass> pass_of_finalists(const report::Suite& suite) {
  constexpr unsigned kRounds = 14;
  if (suite.field("weir_suite") != "quick") return std::nullopt;
  Entrants entrants;
  const std::vector<report::Headline> headlines = report::headlines_of(suite);
  const auto add_headlines = [&](const std::vector<const report::Case*>& cases,
                                 const results::Contest& contest) {
    for (const report::Headline& headline : headlines) {
      entrants.add(cases, {contest.find(headline.contender)});
      entrants.add(cases, contenders_for_the_lead(contest, headline.peers_in(contest), 1));
    }
  };
  for (const report::Case& each : suite.cases) {
    const auto rivals = each.contest.rivals();
    if (rivals.front().rounds() >= results::kRoundsForAnInterval) return std::nullopt;
    if (report::is_curve_case(each.name)) {
      entrants.add({&each}, report::named_in_findings(suite, each));
    } else if (rivals.size() == 1) {
      entrants.add({&each}, {rivals.data()});
    } else {
      add_headlines({&each}, each.contest);
    }
  }
  for (const report::Load& load : report::loads_of(suite)) {
    add_headlines(load.cases, load.contest);
    for (const report::Need& need : report::kNeeds) {
      entrants.add(load.cases, contenders_for_the_lead(load.contest, need.is_met_by, 2));
    }
  }
  return entrants.pass("Contenders that can win", kRounds);
}

std::optional<Pass> pass_of_undecided(const report::Suite& suite) {
  constexpr unsigned kRounds = 9;
  Entrants entrants;
  for (const report::Load& load : report::loads_of(suite)) {
    for (const report::Need& need : report::kNeeds) {
      const report::Choice choice = report::choose(load, need);
      // A suite that asked for too few rounds to decide anything is not made longer.
      if (choice.tied_with.empty() || choice.queue->rounds() < results::kRoundsForAnInterval) {
        continue;
      }
      entrants.add(load.cases, {choice.queue});
      entrants.add(load.cases, choice.tied_with);
    }
  }
  for (const report::Headline& headline : report::headlines_of(suite)) {
    for (const report::Duel& duel : report::duels_of(suite, headline)) {
      if (is_open(duel.lead)) entrants.add({duel.source}, {duel.own, duel.peer});
    }
  }
  return entrants.pass("Undecided cases", kRounds);
}

}  // namespace weir::tool::run
