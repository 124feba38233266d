#include "tools/weir/regress/pairing/pairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <utility>

#include "bench/stats/random.h"
#include "tools/weir/base/io/same_cpu.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/regress/pairing/survey.h"
#include "tools/weir/regress/verdicts/judge.h"

namespace weir::tool::gate {
namespace {

using compare::Row;
using compare::Verdict;

constexpr double kFalseAlarmChance = 0.01;  // For a whole job: all metrics, looks and directions.
constexpr double kPairedConfidence = 0.99;
// Repetitions steady a short measurement. A long one gains more from further pairs.
constexpr Duration kLongestRepeatedRun = std::chrono::milliseconds(100);

// The fewest pairs that give an interval. They can clear a benchmark, but are too few to convict
// it.
constexpr std::size_t kScreeningPairs = 8;
// In a program with more benchmarks than this, the screening repeats only very short runs.
constexpr std::size_t kFewBenchmarks = 8;
constexpr Duration kLongestScreeningRun = std::chrono::milliseconds(25);
// A fifth beyond the schedule's patience, it is enough to look harmless in a pair for each order.
constexpr std::size_t kFewestPairs = 2;

int repetitions_that_fit(Duration time, double nanoseconds_each, int most) {
  const double fitting = static_cast<double>(time.count()) / std::max(nanoseconds_each, 1.0);
  return fitting >= 1 ? static_cast<int>(std::min<double>(fitting, most)) : 1;
}

// Repetitions within one process share its luck, so together they are one sample.
results::Benchmark as_one_sample(results::Benchmark run) {
  for (results::Metric& metric : run.metrics) {
    if (const auto typical = metric.typical())
      metric = {.name = metric.name, .samples = {*typical}};
  }
  return run;
}

// Stops a program when the job's time is up, which is no fault of the program: kOutOfRange.
class Budgeted : public Program {
 public:
  Budgeted(Program& program, std::function<Duration()> time_left)
      : program_(program), time_left_(std::move(time_left)) {}

  absl::StatusOr<results::Results> run(const Request& request) override {
    return within_budget(&Program::run, request);
  }
  absl::StatusOr<std::vector<std::string>> list(const Request& request) override {
    return within_budget(&Program::list, request);
  }

 private:
  template <class T>
  absl::StatusOr<T> within_budget(absl::StatusOr<T> (Program::*call)(const Request&),
                                  Request request) {
    const Duration left = time_left_();
    if (left > Duration::zero()) {
      const bool cut_short = left < request.timeout;
      request.timeout = std::min(request.timeout, left);
      absl::StatusOr<T> result = (program_.*call)(request);
      if (!cut_short || !absl::IsDeadlineExceeded(result.status())) return result;
    }
    return absl::OutOfRangeError("out of time");
  }

  Program& program_;
  std::function<Duration()> time_left_;
};

struct Subject {
  compare::Match match;
  std::vector<Row> rows{};
  bool open = false;
  std::size_t pairs = 0;
  Duration least_time{};
  int repetitions = 1;
  int screening_repetitions = 1;
  bool may_warm_up = false;  // A process of it has timed only its first iteration.
  bool base_first = false;
  double suspicion = 0;  // Above 0, it looks worse than its threshold allows.
};

// The evidence that its worst metric is beyond the threshold. Each pair votes, from -1 if it shows
// no change to 1 if it shows twice the threshold, so that no outlier can hide or frame a benchmark.
double suspicion_of(const std::vector<Row>& rows) {
  constexpr double kFinestScale = 1e-3;
  double most = -HUGE_VAL;
  for (const Row& row : rows) {
    if (!row.testable || row.base_samples.size() != row.candidate_samples.size()) continue;
    const double threshold = std::max(std::log1p(row.threshold), kFinestScale);
    double votes = 0;
    for (std::size_t i = 0; i < row.base_samples.size(); ++i) {
      const double before = row.base_samples[i];
      const double after = row.candidate_samples[i];
      const double growth = before == after ? 0 : std::log(after / before);
      const double loss = row.better == compare::Better::kLower ? growth : -growth;
      votes += std::clamp(loss / threshold - 1, -1.0, 1.0);
    }
    most = std::max(most, votes);
  }
  return most;
}

// On the host where the base measured it, only the change can have made it skip itself.
bool is_skipped_by_candidate(const compare::Match& match) {
  return match.base && match.base->benchmark.outcome == results::Outcome::kMeasured &&
         match.candidate && match.candidate->benchmark.outcome == results::Outcome::kSkipped;
}

class PairedRun {
 public:
  PairedRun(const Project& base, const Project& candidate, const Schedule& schedule,
            const compare::Settings& settings, const Surroundings& surroundings)
      : projects_{&base, &candidate},
        names_(short_names(base, candidate)),
        schedule_(schedule),
        settings_(settings),
        surroundings_(surroundings),
        random_(schedule.seed, 0) {
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Member& member : *projects_[side]) {
        programs_[side].emplace_back(*member.program, [this] { return time_left(); });
      }
      surveys_[side].resize(programs_[side].size());
    }
  }

  absl::StatusOr<compare::Comparison> run() {
    absl::Status status = survey_both();
    if (status.ok()) {
      choose_subjects();
      status = measure();
    }
    if (absl::IsCancelled(status)) {
      comparison_.interrupted = true;
      comparison_.notes.emplace_back("Interrupted; these are the verdicts so far.");
    } else if (absl::IsOutOfRange(status)) {
      comparison_.notes.push_back(io::cat("The budget of ", io::format_duration(schedule_.budget),
                                          " ran out", subjects_.empty() ? " before any pair" : "",
                                          "; raise --budget or narrow --filter."));
    } else {
      WEIR_RETURN_IF_ERROR(status);
    }
    return conclude();
  }

 private:
  Duration elapsed() const { return surroundings_.now() - started_; }
  Duration time_left() const { return schedule_.budget - elapsed(); }

  absl::Status survey_both() {
    struct Failure {
      std::size_t side;
      std::size_t program;
      std::string why;
    };
    std::vector<Failure> failures;
    for (std::size_t side = 0; side < 2; ++side) {
      for (std::size_t i = 0; i < programs_[side].size(); ++i) {
        surroundings_.on_progress(
            elapsed(),
            io::cat("first run of the ", side == 0 ? "base" : "candidate", "'s ", names_[side][i]));
        auto found = survey(programs_[side][i], {schedule_.filter, 1, schedule_.timeout, true});
        if (found.ok()) {
          surveys_[side][i] = *std::move(found);
        } else if (is_program_failure(found.status())) {
          failures.push_back({side, i, std::string(io::message_of(found.status()))});
        } else {
          return found.status();
        }
      }
    }
    // A program that does not run at all fails every benchmark that its counterpart has.
    const bool alone = names_[0].size() == 1 && names_[1].size() == 1;
    for (const auto& [side, program, why] : failures) {
      std::vector<results::Benchmark>& own = surveys_[side][program].benchmarks;
      for (std::size_t i = 0; i < names_[1 - side].size(); ++i) {
        if (!alone && names_[1 - side][i] != names_[side][program]) continue;
        for (const results::Benchmark& other : surveys_[1 - side][i].benchmarks) {
          own.push_back(failed_benchmark(other.name, why));
        }
      }
      if (own.empty()) own.push_back(failed_benchmark("(all together)", why));
    }
    return absl::OkStatus();
  }

  void choose_subjects() {
    for (compare::Match& match :
         compare::match_benchmarks(surveys_[0], surveys_[1], settings_, names_)) {
      Subject subject{std::move(match)};
      subject.rows = compare::rows_of(subject.match, settings_, schedule_.force);
      const Row& time = subject.rows.front();
      // A new benchmark is only measured to hold it against a budget.
      subject.open = time.testable || (time.verdict == Verdict::kNew &&
                                       !compare::budgets_of(subject.match, settings_).empty());
      if (subject.open) {
        const double each = *time.candidate * subject.match.candidate->benchmark.iterations;
        subject.repetitions =
            repetitions_that_fit(kLongestRepeatedRun, each, schedule_.repetitions);
      }
      subject.suspicion = suspicion_of(subject.rows);
      for (Row& row : subject.rows) {
        row.unmeasured = row.testable || (is_skipped_by_candidate(subject.match) &&
                                          !subject.match.removed(settings_));
        if (row.testable) ++testable_rows_;
      }
      subjects_.push_back(std::move(subject));
    }
    if (subjects_.empty()) {
      comparison_.notes.push_back(
          schedule_.filter.empty()
              ? "No program has a benchmark."
              : io::cat("No benchmark matches ", io::quote(schedule_.filter), "."));
    }
  }

  bool wants_more(const Subject& subject) const {
    if (!subject.open || subject.pairs >= schedule_.max_pairs) return false;
    if (!regressed_ || subject.suspicion > 0 || elapsed() <= schedule_.patience) return true;
    return subject.pairs <
           (elapsed() > schedule_.patience * 6 / 5 ? kFewestPairs : kScreeningPairs);
  }

  absl::Status measure() {
    for (std::size_t round = 1; round <= schedule_.max_pairs; ++round) {
      std::vector<Subject*> open;
      for (Subject& subject : subjects_) {
        if (wants_more(subject)) open.push_back(&subject);
      }
      for (std::size_t i = open.size(); i > 1; --i) std::swap(open[i - 1], open[random_.below(i)]);
      const std::string step = io::cat("round ", round, ", ", open.size(), " of ", subjects_.size(),
                                       " benchmarks undecided");
      for (Subject* subject : open) {
        if (!wants_more(*subject) || subject->pairs >= round) continue;
        surroundings_.on_progress(elapsed(), step);
        const Duration began = elapsed();
        WEIR_RETURN_IF_ERROR(run_pair(*subject));
        owed_to_suspects_ += elapsed() - began;
        WEIR_RETURN_IF_ERROR(pursue_suspects(round));
      }
    }
    if (std::any_of(subjects_.begin(), subjects_.end(), [&](const Subject& subject) {
          return subject.open && subject.pairs < schedule_.max_pairs;
        })) {
      comparison_.notes.emplace_back(
          "After the first regression, benchmarks that looked harmless were only screened.");
    }
    return absl::OkStatus();
  }

  absl::Status pursue_suspects(std::size_t round) {
    while (owed_to_suspects_ > Duration::zero()) {
      Subject* worst = nullptr;
      for (Subject& subject : subjects_) {
        if ((worst == nullptr || subject.suspicion > worst->suspicion) && wants_more(subject)) {
          worst = &subject;
        }
      }
      // Nothing that looks harmless is run again before all have had a pair, or some might get
      // none.
      if (worst == nullptr || (round == 1 && worst->suspicion <= 0)) break;
      const Duration began = elapsed();
      WEIR_RETURN_IF_ERROR(run_pair(*worst));
      owed_to_suspects_ -= elapsed() - began;
    }
    return absl::OkStatus();
  }

  absl::Status run_pair(Subject& subject) {
    const bool screening = subjects_.size() > kFewBenchmarks && subject.pairs < kScreeningPairs;
    const int usual = screening ? subject.screening_repetitions : subject.repetitions;
    const int repetitions = std::max(usual, subject.may_warm_up ? 2 : 1);
    subject.base_first = subject.pairs % 2 == 0 ? random_.below(2) == 0 : !subject.base_first;
    const std::array sides{&subject.match.base, &subject.match.candidate};
    std::array<results::Benchmark, 2> runs;
    const io::SameCpuScope alike;
    const Duration began = elapsed();
    for (const std::size_t side :
         {std::size_t{subject.base_first ? 0U : 1U}, std::size_t{subject.base_first ? 1U : 0U}}) {
      if (!*sides[side]) continue;
      WEIR_ASSIGN_OR_RETURN(
          runs[side], run_alone(programs_[side][(*sides[side])->file], (*sides[side])->benchmark,
                                {.repetitions = repetitions,
                                 .timeout = schedule_.timeout,
                                 .least_time = subject.least_time}));
    }
    const Duration warm = std::max(time_past_warm_up(runs[0]), time_past_warm_up(runs[1]));
    if (subject.pairs <= 1 && subject.least_time == Duration::zero() && warm > Duration::zero()) {
      subject.least_time = warm;
      subject.pairs = 0;
      return absl::OkStatus();
    }
    subject.may_warm_up =
        subject.pairs == 0 && std::ranges::any_of(runs, stopped_at_first_iteration);
    if (subject.pairs == 0) {
      const double each = static_cast<double>((elapsed() - began).count()) / 2 / repetitions;
      subject.repetitions = repetitions_that_fit(kLongestRepeatedRun, each, subject.repetitions);
      subject.screening_repetitions =
          repetitions_that_fit(kLongestScreeningRun, each, subject.repetitions);
    }
    for (std::size_t side = 0; side < 2; ++side) {
      if (!*sides[side]) continue;
      results::Benchmark& pooled = (*sides[side])->benchmark;
      if (subject.pairs == 0) pooled.metrics.clear();  // The survey was no pair.
      compare::pool(pooled, as_one_sample(std::move(runs[side])));
    }
    ++subject.pairs;
    subject.rows = compare::rows_of(subject.match, settings_, schedule_.force);
    subject.open = subject.rows.front().testable || subject.rows.front().verdict == Verdict::kNew;
    subject.suspicion = suspicion_of(subject.rows);
    if (subject.open && std::count(looks_.begin(), looks_.end() - 1, subject.pairs) > 0) {
      look_at(subject);
    }
    return absl::OkStatus();
  }

  compare::Method method() const {
    const std::size_t convicting = std::max<std::size_t>(looks_.size() - 1, 1);
    return {.paired = true,
            .alpha = kFalseAlarmChance / static_cast<double>(convicting),
            .confidence = kPairedConfidence};
  }

  void look_at(Subject& subject) {
    std::vector<Row>& rows = subject.rows;
    const auto own = static_cast<std::size_t>(
        std::count_if(rows.begin(), rows.end(), [](const Row& row) { return row.testable; }));
    compare::Method early = method();
    early.provisional = true;
    early.others = testable_rows_ - std::min(own, testable_rows_);
    compare::judge(rows, early);
    subject.open = std::any_of(rows.begin(), rows.end(), [](const Row& row) {
      return row.p_value && row.verdict == Verdict::kInconclusive;
    });
    for (const Row& row : rows) regressed_ |= row.verdict == Verdict::kRegressed;
  }

  // Decided benchmarks keep their verdicts, but still count in the correction for the others.
  void last_look() {
    std::vector<Row> rows;
    for (const Subject& subject : subjects_) {
      rows.insert(rows.end(), subject.rows.begin(), subject.rows.end());
    }
    compare::judge(rows, method());
    auto judged = rows.begin();
    for (Subject& subject : subjects_) {
      const auto first = std::exchange(judged, judged + std::ssize(subject.rows));
      if (subject.open) subject.rows.assign(first, judged);
    }
  }

  // Where measuring ended between two looks, this one takes the place of the next.
  compare::Comparison conclude() {
    last_look();
    comparison_.paired = true;
    // A program that failed, or that the filter left out, has not described the host.
    const auto& fullest = *std::ranges::max_element(
        surveys_[1], {}, [](const results::Results& each) { return each.context.fields.size(); });
    comparison_.host = results::host_kind(fullest.context);
    comparison_.date = fullest.context.field("date");
    std::vector<compare::Match> matches;
    for (Subject& subject : subjects_) {
      const compare::Match& match = subject.match;
      for (Row& row : subject.rows) {
        row.least_time = subject.least_time;
        if (match.base) row.in_base.program = (*projects_[0])[match.base->file].name;
        if (match.candidate) row.in_candidate.program = (*projects_[1])[match.candidate->file].name;
      }
      comparison_.rows.insert(comparison_.rows.end(), subject.rows.begin(), subject.rows.end());
      matches.push_back(std::move(subject.match));
    }
    compare::check_budgets(matches, settings_, comparison_);
    comparison_.method =
        io::cat("Paired runs for ", io::format_duration(elapsed()),
                "; signed-rank tests with Holm's correction at 1%; 99% intervals; seed ",
                schedule_.seed, ".");
    return std::move(comparison_);
  }

  std::array<const Project*, 2> projects_;
  std::vector<std::vector<std::string>> names_;  // By side and program, as are the next two.
  std::array<std::deque<Budgeted>, 2> programs_;
  std::array<std::vector<results::Results>, 2> surveys_;
  const Schedule& schedule_;
  const compare::Settings& settings_;
  const Surroundings& surroundings_;
  const Duration started_ = surroundings_.now();
  const std::vector<std::size_t> looks_ = looks_up_to(schedule_.max_pairs);
  bench::Random random_;
  std::vector<Subject> subjects_;
  std::size_t testable_rows_ = 0;
  Duration owed_to_suspects_{};
  bool regressed_ = false;
  compare::Comparison comparison_;
};

}  // namespace

absl::Status check(const Schedule& schedule, const Invocation& invocation) {
  constexpr std::size_t kMostPairs = 2000;
  if (std::min({schedule.budget, schedule.timeout, invocation.min_time}) <= Duration::zero()) {
    return io::bad_input("--budget, --timeout and --min-time must be more than 0");
  }
  if (schedule.max_pairs < 2 || schedule.max_pairs > kMostPairs) {
    return io::bad_input("--max-pairs must be from 2 to ", kMostPairs);
  }
  if (schedule.repetitions < 1) return io::bad_input("--repetitions must be at least 1");
  return absl::OkStatus();
}

std::vector<std::size_t> looks_up_to(std::size_t max_pairs) {
  std::vector<std::size_t> looks;
  // All are even, so that each side has gone first equally often.
  for (std::size_t look = kScreeningPairs, next = 12; look < max_pairs;
       look = std::exchange(next, look + next)) {
    looks.push_back(look);
  }
  looks.push_back(max_pairs);
  return looks;
}

absl::StatusOr<compare::Comparison> run_pairs(const Project& base, const Project& candidate,
                                              const Schedule& schedule,
                                              const compare::Settings& settings,
                                              const Surroundings& surroundings) {
  return PairedRun(base, candidate, schedule, settings, surroundings).run();
}

}  // namespace weir::tool::gate
