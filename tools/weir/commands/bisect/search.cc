#include "tools/weir/commands/bisect/search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "bench/stats/random.h"
#include "tools/weir/base/io/same_cpu.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/regress/pairing/survey.h"
#include "tools/weir/regress/stats/shift.h"

namespace weir::tool::bisect {
namespace {

constexpr double kStepConfidence = 0.99;
constexpr double kSmallestLoss = 1e-6;
constexpr double kFarWorse = 1.5;  // Times the whole slowdown.

// How much worse one commit is than another, as the logarithm of a ratio.
struct Loss {
  std::size_t pairs = 0;
  double estimate = 0;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
};

// So that a count of 0 has a logarithm.
double logarithm(double value) { return std::log(std::max(value, 1e-12)); }

struct Placed {
  Step step;
  Loss loss{};
};

class Search {
 public:
  Search(Commits& commits, const gate::Schedule& schedule, const gate::Surroundings& surroundings,
         Finding& finding)
      : commits_(commits), schedule_(schedule), surroundings_(surroundings), finding_(finding) {}

  absl::Status run() {
    WEIR_ASSIGN_OR_RETURN(const auto all, commits_.suspects(end_, {start_}));
    finding_.candidates = all;
    WEIR_RETURN_IF_ERROR(size_up());
    // A commit that is far slower than the bad end holds a slowdown that was later undone, wholly
    // or in part. The cause is looked for after such commits first, and only then before them.
    for (const bool past_spikes : {true, false}) {
      WEIR_RETURN_IF_ERROR(narrow(past_spikes));
      WEIR_ASSIGN_OR_RETURN(const bool confirmed, confirm());
      if (confirmed) return absl::OkStatus();
      finding_.candidates = all;
      finding_.last_good = start_;
      finding_.first_bad = end_;
      if (spikes_.empty()) break;
    }
    finding_.note =
        "No single commit could be shown to hold even a quarter of the slowdown. It may have "
        "built up gradually, or the machine may be too noisy.";
    return absl::OkStatus();
  }

 private:
  absl::Status narrow(bool past_spikes) {
    std::vector<std::string> good{start_};
    std::set<std::string> skipped;
    while (true) {
      WEIR_ASSIGN_OR_RETURN(finding_.candidates, commits_.suspects(finding_.first_bad, good));
      const auto next = std::find_if(
          finding_.candidates.begin(), finding_.candidates.end(),
          [&](const auto& c) { return c != finding_.first_bad && !skipped.contains(c); });
      if (next == finding_.candidates.end()) return absl::OkStatus();
      std::string unneeded = *next;
      WEIR_ASSIGN_OR_RETURN(const Step step, step_for(*next));
      if (step.verdict == "skipped") {
        skipped.insert(step.commit);
      } else if (step.verdict == "good" || (past_spikes && spikes_.contains(step.commit))) {
        good.push_back(step.commit);
        std::swap(unneeded, finding_.last_good);
      } else {
        std::swap(unneeded, finding_.first_bad);
      }
      if (unneeded != start_ && unneeded != end_) commits_.release(unneeded);
    }
  }

  // A branch that left before the good end may lack one of its gains, which is not that branch's
  // doing. So a commit is held against the point where its branch left.
  absl::StatusOr<Step> step_for(const std::string& commit) {
    const auto known = std::ranges::find(finding_.steps, commit, &Step::commit);
    if (known != finding_.steps.end()) return *known;
    surroundings_.on_progress(
        {}, io::cat("Trying ", commit, ", one of ", finding_.candidates.size(), " candidates"));
    // The slack decides a commit with half the slowdown too. In the end, it is enough to rule out
    // that the commit has none of it, or all.
    WEIR_ASSIGN_OR_RETURN(Placed placed,
                          place(commits_.fork_point(start_, commit), commit, 0.5, 1.0 / 6, 0.5));
    if (placed.loss.low > kFarWorse * whole_) {
      spikes_.insert(commit);
      placed.step.note = "far worse than the bad end";
    }
    return finding_.steps.emplace_back(std::move(placed.step));
  }

  // One wrong step leads to an innocent commit, so the answer must stand in fresh pairs of its own.
  absl::StatusOr<bool> confirm() {
    const bool single = finding_.candidates.size() == 1;
    std::vector<std::string> before{finding_.last_good};
    if (single) {
      WEIR_ASSIGN_OR_RETURN(before, commits_.parents(finding_.first_bad));
    }
    for (const std::string& reference : before) {
      WEIR_ASSIGN_OR_RETURN(const Placed placed, place(reference, finding_.first_bad, 0.25, 0, 0));
      if (placed.step.verdict != "bad") continue;
      finding_.last_good = reference;
      if (single) finding_.culprit = finding_.first_bad;
      finding_.note = single ? note_on_share(placed.loss)
                             : "The commits that would tell these apart had to be skipped.";
      return true;
    }
    return false;
  }

  std::string note_on_share(const Loss& loss) const {
    if (loss.low > kFarWorse * whole_) return "Other commits make up for a part of its slowdown.";
    if (loss.high >= whole_ || loss.estimate > whole_ / kFarWorse) return {};
    return io::cat(
        "It holds only about ", io::format_percent(loss.estimate / whole_, 0),
        " of the slowdown. To find the rest, search the commits before it and after it.");
  }

  // kAborted if the commit does not measure the benchmark.
  absl::StatusOr<double> sample(const gate::Project& project) const {
    const compare::Row& row = *finding_.regression;
    const gate::Request request{.repetitions = schedule_.repetitions,
                                .timeout = schedule_.timeout,
                                .least_time = row.least_time};
    // A commit in between has the benchmark under its new name and program, or under its old ones.
    std::string why = "it lacks the program " + row.in_candidate.program;
    for (const compare::Whereabouts* place : {&row.in_candidate, &row.in_base}) {
      const gate::Member* member = member_at(project, *place, row);
      if (member == nullptr) break;
      WEIR_ASSIGN_OR_RETURN(const results::Benchmark run,
                            gate::run_alone(*member->program, place->benchmark, request));
      if (const auto value = run.typical(row.metric)) return logarithm(*value);
      why = run.message;
      if (row.in_base.benchmark.name == place->benchmark.name &&
          row.in_base.program == place->program) {
        break;
      }
    }
    return absl::AbortedError("it does not measure the benchmark: " + why);
  }

  // The gate stops as soon as a slowdown stands out, so on a noisy machine it overstates its size.
  // Fresh pairs give the measure that every commit is held against.
  absl::Status size_up() {
    WEIR_ASSIGN_OR_RETURN(const Loss whole, measure(start_, end_, [](const Loss& loss) {
                            return loss.high - loss.low <= loss.estimate / 2;
                          }));
    whole_ = std::max({whole.estimate, std::log1p(finding_.regression->threshold), kSmallestLoss});
    return absl::OkStatus();
  }

  // "bad" if `commit` is worse than `reference` by more than `share` of the whole slowdown, and
  // "good" if by less. Its interval may reach past that mark by `slack`, or by `last_slack` once
  // the pairs have run out.
  absl::StatusOr<Placed> place(const std::string& reference, const std::string& commit,
                               double share, double slack, double last_slack) {
    const auto worse = [&](const Loss& loss) { return loss.estimate > share * whole_; };
    const auto overlap = [&](const Loss& loss) {
      return worse(loss) ? share - loss.low / whole_ : loss.high / whole_ - share;
    };
    const absl::StatusOr<Loss> loss =
        measure(reference, commit, [&](const Loss& so_far) { return overlap(so_far) < slack; });
    Step step{.commit = commit, .verdict = "skipped"};
    if (absl::IsAborted(loss.status()) || absl::IsNotFound(loss.status())) {
      step.note = io::message_of(loss.status());
      return Placed{step};
    }
    WEIR_RETURN_IF_ERROR(loss.status());
    step.pairs = loss->pairs;
    step.change = std::expm1(direction() * loss->estimate);
    if (overlap(*loss) < last_slack) {
      step.verdict = worse(*loss) ? "bad" : "good";
    } else {
      step.note = "too noisy to tell";
    }
    return Placed{step, *loss};
  }

  absl::StatusOr<Loss> measure(const std::string& reference, const std::string& commit,
                               const std::function<bool(const Loss&)>& is_clear) {
    std::array<gate::Project, 2> projects;
    WEIR_ASSIGN_OR_RETURN(projects[0], commits_.project(reference));
    WEIR_ASSIGN_OR_RETURN(projects[1], commits_.project(commit));
    const gate::Duration deadline = surroundings_.now() + schedule_.budget;
    std::vector<double> losses;
    std::size_t first = 0;
    Loss loss;
    for (const std::size_t look : gate::looks_up_to(schedule_.max_pairs)) {
      while (losses.size() < look && (losses.empty() || surroundings_.now() < deadline)) {
        first = losses.size() % 2 == 0 ? random_.below(2) : 1 - first;
        std::array<double, 2> logs{};
        const io::SameCpuScope alike;
        WEIR_ASSIGN_OR_RETURN(logs[first], sample(projects[first]));
        WEIR_ASSIGN_OR_RETURN(logs[1 - first], sample(projects[1 - first]));
        losses.push_back(direction() * (logs[1] - logs[0]));
      }
      const stats::Shift shift = stats::paired_shift(losses, kStepConfidence);
      loss = {.pairs = losses.size(), .estimate = shift.estimate};
      if (!shift.interval) continue;
      loss.low = shift.interval->low;
      loss.high = shift.interval->high;
      if (is_clear(loss)) break;
    }
    return loss;
  }

  double direction() const {
    return finding_.regression->better == compare::Better::kLower ? 1 : -1;
  }

  Commits& commits_;
  const gate::Schedule& schedule_;
  const gate::Surroundings& surroundings_;
  Finding& finding_;
  const std::string start_ = finding_.last_good;
  const std::string end_ = finding_.first_bad;
  std::set<std::string> spikes_;
  bench::Random random_{schedule_.seed, 1};
  double whole_ = 0;  // The loss between the two ends.
};

std::string why_nothing_to_search(const compare::Comparison& ends) {
  std::string note = "No benchmark was shown to have regressed between the two commits.";
  if (!ends.rows.empty()) {
    const compare::Row& worst = ends.rows.front();
    note += io::cat(" The worst verdict is ", compare::to_string(worst.verdict), ", for ",
                    worst.title(), worst.note.empty() ? "" : ": ", worst.note, ".");
  }
  for (const std::string& more : ends.notes) note += " " + more;
  return note;
}

}  // namespace

const gate::Member* member_at(const gate::Project& project, const compare::Whereabouts& place,
                              const compare::Row& regression) {
  for (const compare::Whereabouts* each : {&place, &regression.in_candidate, &regression.in_base}) {
    const auto member = std::ranges::find(project, each->program, &gate::Member::name);
    if (member != project.end()) return &*member;
  }
  // A project's only program may have had a third name in between.
  return regression.program.empty() && project.size() == 1 ? &project.front() : nullptr;
}

absl::StatusOr<Finding> search(Commits& commits, const std::string& good, const std::string& bad,
                               const gate::Schedule& schedule, const compare::Settings& settings,
                               const gate::Surroundings& surroundings) {
  WEIR_ASSIGN_OR_RETURN(const gate::Project base, commits.project(good));
  WEIR_ASSIGN_OR_RETURN(const gate::Project candidate, commits.project(bad));
  surroundings.on_progress({}, "Comparing the two ends");
  WEIR_ASSIGN_OR_RETURN(
      compare::Comparison ends,
      gate::run_pairs(base, candidate, schedule, settings, {.now = surroundings.now}));
  if (ends.interrupted) return absl::CancelledError("interrupted");
  compare::sort_worst_first(ends.rows);
  Finding finding{.last_good = good, .first_bad = bad};
  if (ends.rows.empty() || ends.rows.front().verdict != compare::Verdict::kRegressed) {
    finding.note = why_nothing_to_search(ends);
    return finding;
  }
  finding.regression = ends.rows.front();
  const absl::Status status = Search(commits, schedule, surroundings, finding).run();
  if (!absl::IsCancelled(status)) WEIR_RETURN_IF_ERROR(status);
  if (!status.ok()) finding.note = "Interrupted; these are the candidates so far.";
  return finding;
}

}  // namespace weir::tool::bisect
