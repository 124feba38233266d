#include <algorithm>

#include "bench/stats/summary.h"
#include "tools/weir/io/strings.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kMostLossesTold = 3;

std::string as_time(double time) { return show(time, Unit::kNanoseconds); }
std::string as_ratio(double ratio) { return show(ratio, Unit::kRatio); }

// weir's worst first.
std::vector<const Case*> ranked_duels(const Suite& suite) {
  std::vector<const Case*> cases;
  for (const Case& contest : suite.cases) {
    if (contest.duel) cases.push_back(&contest);
  }
  std::stable_sort(cases.begin(), cases.end(),
                   [](const Case* a, const Case* b) { return a->duel->ratio < b->duel->ratio; });
  return cases;
}

Finding overall_finding(const std::vector<const Case*>& duels) {
  std::vector<double> ratios;
  std::size_t won = 0;
  std::size_t lost = 0;
  std::size_t unjudged = 0;
  for (const Case* contest : duels) {
    ratios.push_back(contest->duel->ratio);
    if (contest->duel->won()) ++won;
    if (contest->duel->lost()) ++lost;
    if (!contest->duel->interval) ++unjudged;
  }
  const std::size_t close = duels.size() - won - lost - unjudged;
  std::vector<std::string> parts;
  if (won > 0) parts.push_back(io::cat("faster in ", won));
  if (lost > 0) parts.push_back(io::cat("slower in ", lost));
  if (close > 0) parts.push_back(io::cat("too close to call in ", close));
  if (unjudged > 0) parts.push_back(io::cat("run too few times to judge in ", unjudged));
  return {
      .topic = "Overall",
      .text = io::cat(
          "weir ran at ", as_ratio(bench::stats::geometric_mean(ratios)),
          " the speed of the best peer with the same limits",
          duels.size() > 1 ? io::cat(", as a geometric mean over ", duels.size(), " cases") : "",
          ". It was ", in_words(parts), '.')};
}

std::string duel_in_words(const Case& contest) {
  const Duel& duel = *contest.duel;
  const bool ahead = duel.ratio >= 1;
  const std::string peer = brief(duel.peer);
  const std::string_view doubt =
      duel.interval ? ", which is within the noise" : ", from too few runs to be sure";
  return io::cat(ahead ? "weir" : peer, " was ", as_ratio(ahead ? duel.ratio : 1 / duel.ratio),
                 " as fast as ", ahead ? peer : "weir", " in ", brief(contest.name), " (",
                 as_time(ahead ? duel.weir_time : duel.peer_time), " against ",
                 as_time(ahead ? duel.peer_time : duel.weir_time), ')',
                 duel.won() || duel.lost() ? "" : doubt, '.');
}

// Clear losses come before those that may be noise.
void add_extremes(std::vector<Finding>& findings, const std::vector<const Case*>& duels) {
  if (duels.back()->duel->ratio > 1) {
    findings.push_back({Finding::Tone::kBetter, "Widest lead", duel_in_words(*duels.back())});
  }
  std::vector<const Case*> behind = duels;
  std::erase_if(behind, [](const Case* contest) { return contest->duel->ratio >= 1; });
  std::stable_partition(behind.begin(), behind.end(),
                        [](const Case* contest) { return contest->duel->lost(); });
  if (behind.empty() && duels.size() > 1) {
    findings.push_back({.topic = "Narrowest lead", .text = duel_in_words(*duels.front())});
  }
  std::vector<std::string> untold;
  for (std::size_t i = 0; i < behind.size(); ++i) {
    if (i < kMostLossesTold) {
      findings.push_back({Finding::Tone::kWorse, "Behind", duel_in_words(*behind[i])});
    } else {
      untold.push_back(brief(behind[i]->name));
    }
  }
  if (!untold.empty()) {
    findings.push_back({Finding::Tone::kWorse, "Behind",
                        io::cat("A peer also measured faster in ", in_words(untold, 3), '.')});
  }
}

// Counts the cases in which a rival's figure is below weir's, and keeps the widest such gap.
struct Shortfall {
  std::size_t compared = 0;
  std::size_t behind = 0;
  double widest = 1;
  std::string where{};

  void weigh(const Case& contest, double own, const Entry& rival, double theirs) {
    if (!(own > 0 && theirs > 0)) return;
    ++compared;
    if (own > theirs) ++behind;
    if (own / theirs <= widest) return;
    widest = own / theirs;
    where = io::cat(brief(contest.name), ": ", as_time(own), " against ", as_time(theirs), " for ",
                    brief(rival.contender));
  }

  std::string in_cases() const {
    return io::cat(" in ", behind, " of ", counted(compared, "case"),
                   where.empty() ? "." : io::cat(". The widest gap was in ", where, '.'));
  }
};

void add_shortfalls(std::vector<Finding>& findings, const Suite& suite) {
  Shortfall bare;
  Shortfall tail;
  for (const Case& contest : suite.cases) {
    const Entry* weir = contest.fastest(bench::Role::kWeir);
    if (weir == nullptr) continue;
    if (const Entry* rival = contest.fastest(bench::Role::kBare)) {
      bare.weigh(contest, weir->time, *rival, rival->time);
    }
    const Entry* steadiest = nullptr;
    for (const Entry& entry : contest.entries) {
      if (!bench::is_peer(entry.guarantees.role) || !(entry.counter("p999_ns") > 0)) continue;
      if (steadiest == nullptr || entry.counter("p999_ns") < steadiest->counter("p999_ns")) {
        steadiest = &entry;
      }
    }
    if (steadiest != nullptr) {
      tail.weigh(contest, weir->counter("p999_ns"), *steadiest, steadiest->counter("p999_ns"));
    }
  }
  if (tail.compared > 0) {
    findings.push_back(
        {.topic = "Tail latency",
         .text = "A peer with limits had a lower p99.9 than weir" + tail.in_cases()});
  }
  if (bare.compared > 0) {
    findings.push_back({.topic = "Without limits",
                        .text = "A queue that lacks weir's limits was faster" + bare.in_cases()});
  }
}

// With more threads than CPUs, shares are the scheduler's doing.
void add_fairness(std::vector<Finding>& findings, const Suite& suite) {
  double least = HUGE_VAL;
  std::string text;
  for (const Case& contest : suite.cases) {
    const Entry* weir = contest.fastest(bench::Role::kWeir);
    if (weir == nullptr || weir->counter("oversubscribed") > 0) continue;
    const double producers = weir->counter("producers");
    const double share = weir->counter("min_producer_share");
    if (!(producers > 1 && share * producers < least)) continue;
    least = share * producers;
    text = io::cat("With a CPU for every thread, weir was least fair in ", brief(contest.name),
                   ": one producer made ", show(share, Unit::kShare), " of the pushes, where ",
                   show(1 / producers, Unit::kShare), " is even.");
  }
  if (!text.empty()) findings.push_back({.topic = "Fairness", .text = text});
}

void add_targets(std::vector<Finding>& findings, const Suite& suite) {
  std::size_t judged = 0;
  std::vector<std::string> missed;
  for (const io::Json& target : (*suite.summary)["targets"].items()) {
    const std::optional<double> measured = target["measured"].as_double();
    const std::optional<double> must = target["must"].as_double();
    if (!measured || !must) continue;
    ++judged;
    if (target["bound"].as_string() == "at_most" ? *measured > *must : *measured < *must) {
      missed.push_back(io::cat("“", fit_text(target["title"].as_string().value_or(""), 60, 1),
                               "” (", show(*measured, Unit::kPlain), " against ",
                               show(*must, Unit::kPlain), ')'));
    }
  }
  if (judged == 0) return;
  const std::string tally =
      io::cat("The run reached ", judged - missed.size(), " of ", counted(judged, "target"), '.');
  findings.push_back(
      {missed.empty() ? Finding::Tone::kBetter : Finding::Tone::kWorse, "Targets",
       missed.empty() ? tally : io::cat(tally, " It fell short in ", in_words(missed, 3), '.')});
}

}  // namespace

std::vector<Finding> contest_findings(const Suite& suite) {
  std::vector<Finding> findings;
  if (const std::vector<const Case*> duels = ranked_duels(suite); !duels.empty()) {
    findings.push_back(overall_finding(duels));
    add_extremes(findings, duels);
  }
  add_targets(findings, suite);
  add_shortfalls(findings, suite);
  add_fairness(findings, suite);
  return findings;
}

}  // namespace weir::tool::report
