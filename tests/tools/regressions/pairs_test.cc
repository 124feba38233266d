// The gate's logic on a simulated machine with a clock of its own, so that nothing is timed.
#include "tools/weir/regress/pairing/pairs.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <random>

#include "tools/weir/commands/bisect/calibrate.h"
#include "tools/weir/commands/gate/calibrate.h"

namespace weir::tool::gate {
namespace {

using compare::Verdict;
using std::chrono::milliseconds;

// Its speed wanders by a factor of four; one run in twenty is hit by a stall.
struct Machine {
  double uniform() { return static_cast<double>(random()) / 0x1p32; }
  double slowness() {
    if (uniform() < 0.02) weather = 1 + 3 * uniform();
    const double bell = 2 * (uniform() + uniform() + uniform() - 1.5);
    return weather * std::exp(noise * bell) * (uniform() < 0.05 ? 3 : 1);
  }

  std::mt19937 random;
  double noise = 0.02;
  double second_run_penalty = 1;
  Duration start = milliseconds(10);  // Of a process.
  Duration repetition{};
  double weather = 1;
  Duration now{};
  std::size_t runs = 0;
};

class Simulated : public Program {
 public:
  Simulated(Machine& machine, std::map<std::string, double> times)
      : machine_(machine), times_(std::move(times)) {}

  absl::StatusOr<results::Results> run(const Request& request) override {
    results::Results results;
    const auto [first, end] =
        request.filter.empty()
            ? std::pair(times_.begin(), times_.end())
            : times_.equal_range(request.filter.substr(1, request.filter.size() - 2));
    Duration took = machine_.start;
    for (auto entry = first; entry != end; ++entry) {
      const auto& [name, time] = *entry;
      took += machine_.repetition * request.repetitions / (request.brief ? 5 : 1);
      const double place = machine_.runs % 2 == 1 ? machine_.second_run_penalty : 1;
      results.benchmarks.push_back(
          {.name = name, .metrics = {{"real_time", {time * place * machine_.slowness()}}}});
    }
    ++machine_.runs;
    machine_.now += std::min(took, request.timeout);
    if (request.timeout < took) return absl::DeadlineExceededError("stopped");
    return results;
  }
  absl::StatusOr<std::vector<std::string>> list(const Request&) override {
    return std::vector<std::string>();
  }

 private:
  Machine& machine_;
  std::map<std::string, double> times_;
};

Project alone(Program& program) { return {{.program = &program}}; }

// Two benchmarks, of which the candidate's first is slower by `factor`.
compare::Comparison job(Machine& machine, double factor, Schedule schedule = {}) {
  Simulated base(machine, {{"a", 100}, {"b", 50}});
  Simulated candidate(machine, {{"a", 100 * factor}, {"b", 50}});
  schedule.seed = machine.random();
  return run_pairs(alone(base), alone(candidate), schedule, {},
                   {.now = [&] { return machine.now; }})
      .value();
}

Tally hundred_jobs(Machine machine, double factor) {
  Tally tally{.slowed = factor > 1};
  for (int i = 0; i < 100; ++i) tally.add(job(machine, factor).rows);
  return tally;
}

TEST(Pairs, QuietOnNoiseWithoutHidingBehindInconclusive) {
  const Tally tally = hundred_jobs({std::mt19937(1)}, 1);
  EXPECT_EQ(tally.regressed, 0U);
  EXPECT_GE(tally.unchanged, 98U);
}

TEST(Pairs, CatchesTenPercentEitherWay) {
  EXPECT_GE(hundred_jobs({std::mt19937(2)}, 1.1).regressed, 98U);
  Machine machine{std::mt19937(3)};
  EXPECT_EQ(job(machine, 1 / 1.1).rows.at(0).verdict, Verdict::kImproved);
}

TEST(Pairs, APenaltyForRunningSecondIsNoRegression) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    Machine machine{.random = std::mt19937(seed), .second_run_penalty = 1.15};
    const compare::Row row = job(machine, 1).rows.at(0);
    EXPECT_THAT(row.verdict, testing::AnyOf(Verdict::kUnchanged, Verdict::kInconclusive));
  }
}

TEST(Pairs, StopsOnceDecided) {
  Machine machine{std::mt19937(4)};
  EXPECT_EQ(job(machine, 10).rows.at(0).base_samples.size(), 12U);
  EXPECT_LT(machine.runs, 150U);
}

TEST(Pairs, KeepsToTheBudgetAndSaysWhatItCouldHaveSeen) {
  Machine machine{.random = std::mt19937(5), .noise = 0.5};
  const compare::Comparison comparison = job(machine, 1, {.budget = milliseconds(1005)});
  EXPECT_EQ(machine.now, milliseconds(1005));
  EXPECT_EQ(comparison.rows.at(0).verdict, Verdict::kInconclusive);
  EXPECT_GT(comparison.rows.at(0).detectable, 0.2);
  EXPECT_THAT(comparison.notes, testing::Contains(testing::HasSubstr("ran out")));
  EXPECT_EQ(compare::exit_code(comparison, false), cli::Exit::kOk);
  EXPECT_EQ(compare::exit_code(comparison, true), cli::Exit::kInconclusive);
}

compare::Comparison crowded_job(Machine& machine, int count, double factor, Duration budget) {
  std::map<std::string, double> times;
  for (int i = 0; i < count; ++i) times[std::to_string(i)] = 100;
  Simulated base(machine, times);
  times["7"] *= factor;
  Simulated candidate(machine, times);
  return run_pairs(alone(base), alone(candidate), {.budget = budget, .seed = machine.random()}, {},
                   {.now = [&] { return machine.now; }})
      .value();
}

std::vector<std::string> regressions_in(const compare::Comparison& comparison) {
  std::vector<std::string> names;
  for (const compare::Row& row : comparison.rows) {
    if (row.verdict == Verdict::kRegressed) names.push_back(row.name);
  }
  return names;
}

TEST(Pairs, OneSlowBenchmarkAmongManyIsCaughtAndTheUnmeasuredDoNotPass) {
  Machine machine{std::mt19937(6)};
  const auto exit_of = [&](int count, double factor, int seconds) {
    return compare::exit_code(crowded_job(machine, count, factor, std::chrono::seconds(seconds)),
                              false);
  };
  // The time for three pairs each, where a verdict takes twenty.
  EXPECT_EQ(exit_of(300, 1.4, 18), cli::Exit::kRegression);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(exit_of(100, 1.1, 30), cli::Exit::kRegression);
    EXPECT_EQ(exit_of(100, 1, 30), cli::Exit::kOk);
  }
  EXPECT_EQ(exit_of(100, 1, 1), cli::Exit::kInconclusive);
}

TEST(Pairs, NoiseDoesNotHideTenPercentAmongAHundredWithTimeForSixPairsEach) {
  Machine machine{.random = std::mt19937(11), .noise = 0.04};
  Tally tally{.slowed = true};
  for (int i = 0; i < 40; ++i) {
    tally.add(crowded_job(machine, 100, 1.1, std::chrono::seconds(12)).rows);
  }
  EXPECT_TRUE(tally.meets_goal()) << tally.regressed;
}

TEST(Pairs, FortyPercentIsCaughtInTimeAmongSixtyAndAmongAThousand) {
  // The library overshoots the 10 ms that it is asked for, while it finds the number of iterations.
  Machine machine{.random = std::mt19937(9), .repetition = milliseconds(16)};
  const auto caught_among = [&](int count) {
    return regressions_in(crowded_job(machine, count, 1.4, Schedule().budget));
  };
  for (int i = 0; i < 5; ++i) {
    machine.now = {};
    EXPECT_THAT(caught_among(60), testing::ElementsAre("7"));
    EXPECT_LE(machine.now / milliseconds(1), 35'000);
  }
  EXPECT_THAT(caught_among(1000), testing::ElementsAre("7"));
}

// Twenty programs with the same ten names. In the candidate's "13", the benchmark "7" is slower.
compare::Comparison project_job(Machine& machine, double factor, Duration budget) {
  std::deque<Simulated> programs;
  std::array<Project, 2> sides;
  for (int program = 0; program < 20; ++program) {
    std::map<std::string, double> times;
    for (int i = 0; i < 10; ++i) times[std::to_string(i)] = 100 + program;
    sides[0].push_back({std::to_string(program), &programs.emplace_back(machine, times)});
    if (program == 13) times["7"] *= factor;
    sides[1].push_back({std::to_string(program), &programs.emplace_back(machine, times)});
  }
  machine.now = {};
  return run_pairs(sides[0], sides[1], {.budget = budget, .seed = machine.random()}, {},
                   {.now = [&] { return machine.now; }})
      .value();
}

TEST(Pairs, TenPercentAmongTwentyProgramsOfTenIsCaughtWithinTheDefaultBudget) {
  Machine machine{.random = std::mt19937(13), .noise = 0.04, .repetition = milliseconds(16)};
  for (int i = 0; i < 10; ++i) {
    EXPECT_THAT(regressions_in(project_job(machine, 1.1, Schedule().budget)),
                testing::ElementsAre("13: 7"));
    EXPECT_LE(machine.now, Schedule().budget);
  }
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(compare::exit_code(project_job(machine, 1, Schedule().budget), false),
              cli::Exit::kOk);
  }
}

TEST(Pairs, ProgramsShareOneBudgetAndOneChanceOfAFalseAlarm) {
  Machine machine{.random = std::mt19937(14), .noise = 0.001};
  project_job(machine, 1, std::chrono::seconds(2));
  EXPECT_EQ(machine.now, std::chrono::seconds(2));
  // Where every pair agrees, the p-value is two in 2^pairs, times the number of benchmarks.
  const compare::Comparison found = project_job(machine, 10, Schedule().budget);
  const auto row = std::ranges::find(found.rows, "13: 7", &compare::Row::name);
  EXPECT_EQ(row->verdict, Verdict::kRegressed);
  EXPECT_DOUBLE_EQ(row->p_value.value(), 200 * 2 / std::exp2(row->base_samples.size()));
}

TEST(Pairs, CatchesFourPercentAtAThresholdOfTwo) {
  Machine machine{std::mt19937(7)};
  Tally tally{.slowed = true};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Simulated base(machine, {{"a", 100}});
    Simulated candidate(machine, {{"a", 104}});
    tally.add(run_pairs(alone(base), alone(candidate), {.seed = seed},
                        {.uncontended_threshold = 0.02}, {.now = [&] { return machine.now; }})
                  ->rows);
  }
  EXPECT_TRUE(tally.meets_goal());
}

// A time of 0 stands for a commit that does not build.
bisect::Finding search(Machine& machine, const std::function<double(std::size_t)>& time_of) {
  bisect::NumberedCommits commits([&](std::size_t number) -> std::unique_ptr<Program> {
    if (time_of(number) == 0) return nullptr;
    return std::make_unique<Simulated>(machine,
                                       std::map<std::string, double>{{"a", time_of(number)}});
  });
  return bisect::search(commits, "0", "32", {}, {}, {.now = [&] { return machine.now; }}).value();
}

TEST(Bisect, NamesTheCulpritOrARangeButNeverAnInnocentCommit) {
  Machine machine{std::mt19937(8)};
  bisect::Score score;
  for (std::size_t culprit = 1; culprit <= 32; ++culprit) {
    score.add(search(machine, [&](std::size_t n) { return n < culprit ? 100 : 110; }),
              std::to_string(culprit));
  }
  EXPECT_TRUE(score.meets_goal()) << score.right;
  EXPECT_THAT(
      search(machine, [](std::size_t n) { return n < 16    ? 100
                                                 : n == 16 ? 0
                                                           : 120; }).candidates,
      testing::UnorderedElementsAre("16", "17"));
  EXPECT_EQ(search(machine, [](std::size_t n) { return 100 + static_cast<double>(n); }).culprit,
            std::nullopt);
}

TEST(Bisect, LooksPastASlowdownThatWasUndoneAndSaysWhenThereIsMore) {
  Machine machine{.random = std::mt19937(12), .noise = 0.005};
  // Each level holds from its commit on.
  const auto over = [&](std::map<std::size_t, double> levels) {
    levels[0] = 100;
    return search(machine, [&](std::size_t n) { return (--levels.upper_bound(n))->second; });
  };
  EXPECT_EQ(over({{10, 300}, {20, 100}, {27, 130}}).culprit, "27");
  EXPECT_EQ(over({{5, 130}, {10, 390}, {20, 130}}).culprit, "5");
  EXPECT_EQ(over({{10, 300}, {20, 130}}).culprit, "10");
  EXPECT_THAT(over({{10, 130}, {20, 200}}).note, testing::HasSubstr("only about"));
}

TEST(Bisect, IsRightOnAMachineWhoseNoiseIsAsLargeAsTheSlowdown) {
  Machine machine{.random = std::mt19937(10), .noise = 0.1};
  bisect::Score score;
  for (std::size_t trial = 0; trial < 40; ++trial) {
    const std::size_t culprit = 1 + trial % 32;
    score.add(search(machine, [&](std::size_t n) { return n < culprit ? 100 : 110; }),
              std::to_string(culprit));
  }
  EXPECT_TRUE(score.meets_goal()) << score.right;
}

TEST(Calibration, GoalsAreMissedByOneTrial) {
  EXPECT_TRUE((Tally{.regressed = 1, .inconclusive = 4, .unchanged = 95}.meets_goal()));
  EXPECT_FALSE((Tally{.regressed = 2, .unchanged = 98}.meets_goal()));
  EXPECT_FALSE((Tally{.inconclusive = 6, .unchanged = 94}.meets_goal()));
  EXPECT_TRUE((Tally{.slowed = true, .regressed = 95, .inconclusive = 5}.meets_goal()));
  EXPECT_FALSE((Tally{.slowed = true, .regressed = 94, .inconclusive = 6}.meets_goal()));
}

}  // namespace
}  // namespace weir::tool::gate
