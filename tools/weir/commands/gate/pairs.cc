#include "tools/weir/commands/gate/pairs.h"

#include <algorithm>
#include <array>
#include <utility>

#include "bench/stats/random.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/compare/judge.h"
#include "tools/weir/commands/gate/survey.h"

namespace weir::tool::gate {
namespace {

using compare::Row;
using compare::Verdict;

constexpr double kFalseAlarmChance = 0.01;  // For a whole job: all metrics, looks and directions.
constexpr double kPairedConfidence = 0.99;
// Repetitions steady a short measurement. A long one gains more from further pairs.
constexpr Duration kLongestRepeatedRun = std::chrono::milliseconds(100);

std::vector<std::size_t> looks_up_to(std::size_t max_pairs) {
  std::vector<std::size_t> looks;
  // 12, 20, 32, 52, 84, 136, ...: even, so that each side has gone first equally often.
  for (std::size_t look = 12, next = 20; look < max_pairs;
       look = std::exchange(next, look + next)) {
    looks.push_back(look);
  }
  looks.push_back(max_pairs);
  return looks;
}

int repetitions_that_fit(double nanoseconds_each, int most) {
  const double fitting = static_cast<double>(kLongestRepeatedRun.count()) / nanoseconds_each;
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
  int repetitions = 1;
  bool base_first = false;
};

class PairedRun {
 public:
  PairedRun(Program& base, Program& candidate, const Schedule& schedule,
            const compare::Settings& settings, const Surroundings& surroundings)
      : programs_{{{base, [this] { return time_left(); }},
                   {candidate, [this] { return time_left(); }}}},
        schedule_(schedule),
        settings_(settings),
        surroundings_(surroundings),
        random_(schedule.seed, 0) {}

  absl::StatusOr<compare::Comparison> run() {
    absl::Status status = survey_both();
    if (status.ok()) {
      choose_subjects();
      status = measure();
    }
    if (absl::IsCancelled(status)) {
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
    constexpr std::array kSteps{"first run of the base", "first run of the candidate"};
    std::array<absl::Status, 2> failures;
    for (std::size_t side = 0; side < 2; ++side) {
      surroundings_.on_progress(elapsed(), kSteps[side]);
      auto found = survey(programs_[side], {schedule_.filter, 1, schedule_.timeout});
      if (!found.ok() && !is_program_failure(found.status())) return found.status();
      failures[side] = found.status();
      if (found.ok()) surveys_[side] = *std::move(found);
    }
    // A program that does not run at all fails every benchmark that the other one has.
    for (std::size_t side = 0; side < 2; ++side) {
      if (failures[side].ok()) continue;
      const std::string_view why = io::message_of(failures[side]);
      std::vector<results::Benchmark>& own = surveys_[side].benchmarks;
      for (const auto& other : surveys_[1 - side].benchmarks) {
        own.push_back(failed_benchmark(other.name, why));
      }
      if (own.empty()) own.push_back(failed_benchmark("(all together)", why));
    }
    return absl::OkStatus();
  }

  void choose_subjects() {
    const std::span<const results::Results> sides(surveys_);
    for (compare::Match& match :
         compare::match_benchmarks(sides.first(1), sides.last(1), settings_)) {
      Subject subject{std::move(match)};
      subject.rows = compare::rows_of(subject.match, settings_, schedule_.force);
      const Row& time = subject.rows.front();
      // A new benchmark is only measured to hold it against a budget.
      subject.open = time.testable || (time.verdict == Verdict::kNew &&
                                       !compare::budgets_of(subject.match, settings_).empty());
      if (subject.open) {
        const double each = *time.candidate * subject.match.candidate->benchmark.iterations;
        subject.repetitions = repetitions_that_fit(std::max(each, 1.0), schedule_.repetitions);
      }
      subjects_.push_back(std::move(subject));
    }
    if (subjects_.empty()) {
      comparison_.notes.push_back(
          schedule_.filter.empty()
              ? "Neither program has a benchmark."
              : io::cat("No benchmark matches ", io::quote(schedule_.filter), "."));
    }
  }

  absl::Status measure() {
    for (std::size_t round = 1; round <= schedule_.max_pairs; ++round) {
      std::vector<Subject*> open;
      for (Subject& subject : subjects_) {
        if (subject.open) open.push_back(&subject);
      }
      if (open.empty()) break;
      for (std::size_t i = open.size(); i > 1; --i) std::swap(open[i - 1], open[random_.below(i)]);
      const std::string step = io::cat("pair ", round, ", ", open.size(), " of ", subjects_.size(),
                                       " benchmarks undecided");
      for (Subject* subject : open) {
        surroundings_.on_progress(elapsed(), step);
        WEIR_RETURN_IF_ERROR(run_pair(*subject));
      }
      if (round < schedule_.max_pairs && std::count(looks_.begin(), looks_.end(), round) > 0)
        look(true);
    }
    return absl::OkStatus();
  }

  absl::Status run_pair(Subject& subject) {
    subject.base_first = subject.pairs % 2 == 0 ? random_.below(2) == 0 : !subject.base_first;
    const std::array sides{&subject.match.base, &subject.match.candidate};
    std::array<results::Benchmark, 2> runs;
    const Duration began = elapsed();
    for (const std::size_t side :
         {std::size_t{subject.base_first ? 0U : 1U}, std::size_t{subject.base_first ? 1U : 0U}}) {
      if (!*sides[side]) continue;
      WEIR_ASSIGN_OR_RETURN(runs[side], run_alone(programs_[side], (*sides[side])->benchmark.name,
                                                  subject.repetitions, schedule_.timeout));
    }
    if (subject.pairs == 0) {
      const double each =
          static_cast<double>((elapsed() - began).count()) / 2 / subject.repetitions;
      subject.repetitions = repetitions_that_fit(std::max(each, 1.0), subject.repetitions);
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
    return absl::OkStatus();
  }

  // Decided benchmarks keep their verdicts, but still count in the correction for the others.
  void look(bool provisional) {
    std::vector<Row> rows;
    for (const Subject& subject : subjects_) {
      rows.insert(rows.end(), subject.rows.begin(), subject.rows.end());
    }
    compare::judge(rows, {.paired = true,
                          .alpha = kFalseAlarmChance / static_cast<double>(looks_.size()),
                          .confidence = kPairedConfidence,
                          .provisional = provisional});
    auto judged = rows.begin();
    for (Subject& subject : subjects_) {
      const auto first = std::exchange(judged, judged + std::ssize(subject.rows));
      if (!subject.open) continue;
      subject.rows.assign(first, judged);
      subject.open = std::any_of(first, judged, [](const Row& row) {
        return row.p_value && row.verdict == Verdict::kInconclusive;
      });
    }
  }

  // Where time ran out between two looks, this one takes the place of the next.
  compare::Comparison conclude() {
    look(false);
    std::vector<compare::Match> matches;
    for (Subject& subject : subjects_) {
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

  std::array<Budgeted, 2> programs_;
  const Schedule& schedule_;
  const compare::Settings& settings_;
  const Surroundings& surroundings_;
  const Duration started_ = surroundings_.now();
  const std::vector<std::size_t> looks_ = looks_up_to(schedule_.max_pairs);
  bench::Random random_;
  std::array<results::Results, 2> surveys_;
  std::vector<Subject> subjects_;
  compare::Comparison comparison_;
};

}  // namespace

absl::StatusOr<compare::Comparison> run_pairs(Program& base, Program& candidate,
                                              const Schedule& schedule,
                                              const compare::Settings& settings,
                                              const Surroundings& surroundings) {
  return PairedRun(base, candidate, schedule, settings, surroundings).run();
}

}  // namespace weir::tool::gate
