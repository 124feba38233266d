#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/answer.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/queue_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kMostLossesTold = 3;

std::string as_time(double time) { return io::show(time, Unit::kNanoseconds); }
std::string as_ratio(double ratio) { return io::show(ratio, Unit::kRatio); }
std::string name_of(const Case& contest) { return brief(case_in_words(contest.name)); }
std::string name_of(const Entry& entry) {
  return queue_in_words({entry.contender, entry.guarantees});
}

std::string speedup_in_words(const Case& contest) {
  const results::Ratio& speedup = *contest.speedup;
  const bool ahead = speedup.value >= 1;
  const std::string own = name_of(*contest.subject());
  const std::string peer = name_of(*contest.best_peer());
  const auto [shorter, longer] = std::minmax(speedup.middle.above, speedup.middle.below);
  const std::string_view doubt =
      speedup.interval ? ", which is within the noise" : ", from too few runs to be sure";
  return io::cat(ahead ? own : peer, " was ", as_ratio(ahead ? speedup.value : 1 / speedup.value),
                 " as fast as ", ahead ? peer : own, ", at ", as_time(shorter), " against ",
                 as_time(longer), " (", name_of(contest), ')',
                 speedup.won() || speedup.lost() ? "" : doubt, '.');
}

// Clear losses come before those that may be noise.
void add_extremes(std::vector<Highlight>& findings, const std::vector<const Case*>& speedups) {
  if (speedups.back()->speedup->value > 1) {
    findings.push_back(
        {Highlight::Tone::kBetter, "Widest lead", speedup_in_words(*speedups.back())});
  }
  std::vector<const Case*> behind = speedups;
  std::erase_if(behind, [](const Case* contest) { return contest->speedup->value >= 1; });
  std::stable_partition(behind.begin(), behind.end(),
                        [](const Case* contest) { return contest->speedup->lost(); });
  if (behind.empty() && speedups.size() > 1) {
    findings.push_back({.topic = "Narrowest lead", .text = speedup_in_words(*speedups.front())});
  }
  std::size_t untold = 0;
  for (std::size_t i = 0; i < behind.size(); ++i) {
    if (i < kMostLossesTold) {
      findings.push_back({Highlight::Tone::kWorse, "Behind", speedup_in_words(*behind[i])});
    } else {
      ++untold;
    }
  }
  if (untold > 0) {
    findings.push_back(
        {Highlight::Tone::kWorse, "Behind",
         io::cat("A peer also measured faster in ", io::counted(untold, "other case"), '.')});
  }
}

// Counts the cases in which a rival's figure is below the subject's, and keeps the widest such gap.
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
    where = io::cat(as_time(own), " against ", as_time(theirs), " for ", name_of(rival), " (",
                    name_of(contest), ')');
  }

  std::string in_cases() const {
    return io::cat(" in ", behind, " of ", io::counted(compared, "case"),
                   where.empty() ? "." : io::cat(". The widest gap was ", where, '.'));
  }
};

void add_shortfalls(std::vector<Highlight>& findings, const Suite& suite) {
  Shortfall bare;
  Shortfall tail;
  for (const Case& contest : suite.cases) {
    const Entry* own = contest.subject();
    if (own == nullptr || is_curve_case(contest.name)) continue;
    if (const Entry* rival = contest.fastest_rival(bench::Role::kBare)) {
      bare.weigh(contest, own->time, *rival, rival->time);
    }
    if (const Entry* steadiest = contest.best_peer_by("p999_ns")) {
      tail.weigh(contest, own->counter("p999_ns"), *steadiest, steadiest->counter("p999_ns"));
    }
  }
  if (tail.compared > 0) {
    findings.push_back({.topic = "Tail latency",
                        .text = "A peer had a lower p99.9 than " + headlines_of(suite).back().name +
                                tail.in_cases()});
  }
  if (bare.compared > 0) {
    findings.push_back({.topic = "Without limits",
                        .text = "A queue that has no byte limit was faster" + bare.in_cases()});
  }
}

// With more threads than CPUs, shares are the scheduler's doing.
void add_fairness(std::vector<Highlight>& findings, const Suite& suite) {
  double least = HUGE_VAL;
  std::string text;
  for (const Case& contest : suite.cases) {
    const Entry* own = contest.subject();
    if (own == nullptr || own->counter("oversubscribed") > 0) continue;
    const double producers = own->counter("producers");
    const double share = own->counter("min_producer_share");
    if (!(producers > 1 && share * producers < least)) continue;
    least = share * producers;
    text = io::cat("With a CPU for every thread, ", name_of(*own),
                   " at its least fair let one producer make ", io::show(share, Unit::kShare),
                   " of the pushes, where ", io::show(1 / producers, Unit::kShare), " is even (",
                   name_of(contest), ").");
  }
  if (!text.empty()) findings.push_back({.topic = "Fairness", .text = text});
}

void add_targets(std::vector<Highlight>& findings, const Suite& suite) {
  std::size_t judged = 0;
  std::vector<std::string> missed;
  for (const io::Json& target : suite.targets()) {
    const std::optional<double> measured = target["measured"].as_double();
    const std::optional<double> must = target["must"].as_double();
    if (!measured || !must) continue;
    ++judged;
    if (target["bound"].as_string() == "at_most" ? *measured > *must : *measured < *must) {
      missed.push_back(io::cat("“", fit_text(target["title"].as_string().value_or(""), 60, 1),
                               "” (", io::show(*measured, Unit::kPlain), " against ",
                               io::show(*must, Unit::kPlain), ')'));
    }
  }
  if (judged == 0) return;
  const std::string tally = io::cat("The run reached ", judged - missed.size(), " of ",
                                    io::counted(judged, "target"), '.');
  findings.push_back(
      {missed.empty() ? Highlight::Tone::kBetter : Highlight::Tone::kWorse, "Targets",
       missed.empty() ? tally
                      : io::cat(tally, " It fell short in ", io::in_words(missed, 3), '.')});
}

}  // namespace

std::vector<Highlight> contest_findings(const Suite& suite) {
  std::vector<Highlight> findings;
  if (const std::vector<const Case*> speedups = suite.ranked_cases(); !speedups.empty()) {
    add_extremes(findings, speedups);
  }
  add_targets(findings, suite);
  add_shortfalls(findings, suite);
  add_fairness(findings, suite);
  return findings;
}

}  // namespace weir::tool::report
