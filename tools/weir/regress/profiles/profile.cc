#include "tools/weir/regress/profiles/profile.h"

#include <algorithm>
#include <utility>

#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::gate {
namespace {

constexpr Duration kLongestProfile = std::chrono::minutes(10);

// The benchmark and any namesakes, each of which was measured.
absl::StatusOr<results::Results> run_profiled(const Invocation& invocation,
                                              const results::Benchmark& benchmark,
                                              int repetitions) {
  WEIR_ASSIGN_OR_RETURN(results::Results run, ChildProgram(invocation)
                                                  .run({filter_for(benchmark.registered_name()),
                                                        repetitions, kLongestProfile}));
  const results::Benchmark* own = run.find(benchmark.name);
  if (own == nullptr || own->outcome != results::Outcome::kMeasured) {
    return absl::AbortedError("it gave no result under the profiler");
  }
  return run;
}

// The library calls these around every timed loop, on each of its threads.
constexpr std::string_view kLoopStarts = "--dump-before=benchmark::State::StartKeepRunning()";
constexpr std::string_view kLoopEnds = "--dump-before=benchmark::State::FinishKeepRunning()";

// It calls this once the benchmark's function has returned.
constexpr std::string_view kBenchmarkEnds = "--dump-before=benchmark::internal::Increment(*";

using Loop = std::span<const Dump>;  // Those between its start and the next loop's.

// The loops of each benchmark that ran. Between two benchmarks, the library reports the first.
std::vector<std::vector<Loop>> loops_in(std::span<const Dump> dumps) {
  const auto starts = [](const Dump& dump) { return dump.trigger == kLoopStarts; };
  const auto reports = [](const std::string& function) {
    return function.starts_with("benchmark::JSONReporter::ReportRuns(");
  };
  std::vector<std::vector<Loop>> benchmarks;
  bool reported = true;
  for (auto dump = dumps.begin(); dump != dumps.end(); ++dump) {
    reported = reported || std::ranges::any_of(dump->called, reports);
    if (!starts(*dump)) continue;
    if (std::exchange(reported, false)) benchmarks.emplace_back();
    const Loop loop(dump + 1, std::find_if(dump + 1, dumps.end(), starts));
    // Only the last of several threads to start has anything after it.
    if (!loop.empty() || dump + 1 == dumps.end()) benchmarks.back().push_back(loop);
  }
  return benchmarks;
}

// Up to where the last thread ended it; empty if that was missed. On ARM64 callgrind may miss a
// tail call of FinishKeepRunning. Nothing of the benchmark's can follow that, so its return does as
// well.
Loop timed_part(Loop loop, int threads) {
  for (std::size_t size = 1; size <= loop.size(); ++size) {
    if (loop[size - 1].trigger != kLoopEnds || --threads == 0) return loop.first(size);
  }
  return {};
}

// Less than one instruction an iteration is true only of a loop that the compiler has removed, or
// that runs in batches. Even callgrind spends far less than this on an instruction.
bool is_too_few(double instructions, const results::Benchmark& benchmark) {
  constexpr double kLongestInstructionNanoseconds = 10'000;
  const results::Metric* time = benchmark.find(results::kCpuTime);
  return instructions < 1 && time != nullptr && !time->samples.empty() &&
         time->samples.back() > instructions * kLongestInstructionNanoseconds;
}

// In nanoseconds: each function's share of the samples, times the time of an iteration.
absl::StatusOr<Profile> sample_time(Invocation invocation, const results::Benchmark& benchmark) {
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder folder, io::TempFolder::create());
  const std::string data = folder.path() + "/perf.data";
  invocation.launcher = {"perf", "record", "--quiet", "--no-buildid-cache", "-e", "cpu-clock:u",
                         "-o",   data,     "--"};
  invocation.min_time = std::chrono::seconds(1);
  WEIR_ASSIGN_OR_RETURN(const results::Results run, run_profiled(invocation, benchmark, 1));
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult report,
                        io::run_process({.arguments = {"perf", "report", "--stdio", "--quiet", "-i",
                                                       data, "--sort", "symbol"},
                                         .environment = {{"LC_ALL", "C"}}}));
  if (!report.succeeded()) return absl::AbortedError("perf report: " + describe_failure(report));
  const double time = run.find(benchmark.name)->typical(results::kRealTime).value_or(0);
  Profile profile;
  // As in "  12.34%  [.] name".
  for (const std::string_view line : io::split(report.output, '\n')) {
    const std::size_t mark = line.find("[.] ");
    if (mark == line.npos) continue;
    const std::string_view name = line.substr(mark + 4);
    profile.functions[std::string(io::trim(name.substr(0, name.find("  "))))] +=
        time * io::parse_fraction(io::trim(line.substr(0, mark))).value_or(0);
  }
  return profile;
}

std::vector<compare::FunctionCost> dearer_functions(Profile before, const Profile& after,
                                                    double least_change) {
  constexpr std::size_t kMostFunctions = 10;
  const double whole = before.total();
  std::vector<compare::FunctionCost> dearer;
  for (const auto& [name, cost] : after.functions) {
    const double earlier = before.functions[name];
    const double change = (cost - earlier) / whole;
    if (change >= least_change) dearer.push_back({name, earlier, cost, change});
  }
  std::stable_sort(dearer.begin(), dearer.end(),
                   [](const auto& a, const auto& b) { return a.change > b.change; });
  dearer.resize(std::min(dearer.size(), kMostFunctions));
  return dearer;
}

}  // namespace

absl::StatusOr<Profile> count_instructions(Invocation invocation,
                                           const results::Benchmark& benchmark) {
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder folder, io::TempFolder::create());
  invocation.launcher = callgrind_command(
      folder.path(),
      {std::string(kLoopStarts), std::string(kLoopEnds), std::string(kBenchmarkEnds)});
  invocation.min_time = std::chrono::milliseconds(100);
  // The second repetition is counted, so that what a benchmark sets up on first use is not.
  WEIR_ASSIGN_OR_RETURN(const results::Results run, run_profiled(invocation, benchmark, 2));
  return profile_of_loop(read_dumps(folder.path()), run, *run.find(benchmark.name));
}

absl::StatusOr<Profile> profile_of_loop(std::span<const Dump> dumps, const results::Results& run,
                                        const results::Benchmark& own) {
  if (own.iterations < 1) {
    return absl::UnimplementedError(
        "it reports only aggregates, which do not say how many iterations it ran");
  }
  const std::vector<std::vector<Loop>> benchmarks = loops_in(dumps);
  if (benchmarks.size() != run.benchmarks.size()) {
    return absl::AbortedError("callgrind did not find the timed loop; is the program stripped?");
  }
  // Earlier loops only found the number of iterations, or were earlier repetitions.
  const std::vector<Loop>& loops =
      benchmarks[static_cast<std::size_t>(&own - run.benchmarks.data())];
  const results::Metric* time = own.find(results::kRealTime);
  const Loop timed = loops.empty() ? Loop() : timed_part(loops.back(), own.threads);
  if (timed.empty() || (time != nullptr && loops.size() < time->samples.size())) {
    return absl::AbortedError("callgrind missed the start or the end of a timed loop");
  }
  Profile profile;
  for (const Dump& part : timed) {
    for (const auto& [name, cost] : part.profile.functions)
      profile.functions[name] += cost / own.iterations;
    profile.allocations += part.profile.allocations / own.iterations;
  }
  if (is_too_few(profile.total(), own)) {
    return absl::AbortedError(io::cat("callgrind counted ", io::format_number(profile.total()),
                                      " instructions for an iteration, which cannot be true of one "
                                      "that takes so long"));
  }
  return profile;
}

compare::Diagnosis diagnose(const Invocation& base, const Invocation& candidate,
                            const compare::Row& row) {
  const bool exact = io::find_program("valgrind").has_value();
  compare::Diagnosis diagnosis{.benchmark = row.name, .unit = exact ? "instructions" : "ns"};
  if (!exact && !io::find_program("perf")) {
    diagnosis.note =
        "to list the functions that got dearer, install valgrind or perf (on Debian: apt-get "
        "install valgrind).";
    return diagnosis;
  }
  const auto profile = exact ? count_instructions : sample_time;
  const auto before = profile(base, row.in_base.benchmark);
  const auto after = before.ok() ? profile(candidate, row.in_candidate.benchmark) : before;
  if (!after.ok() || before->total() <= 0) {
    diagnosis.note = io::cat("it could not be profiled: ",
                             after.ok() ? "nothing was recorded" : io::message_of(after.status()));
    return diagnosis;
  }
  // What a loop spends once, before it starts, adds a fraction of an instruction to each iteration.
  const double half_instruction = 0.5 / before->total();
  diagnosis.functions =
      dearer_functions(*before, *after, exact ? std::max(0.005, half_instruction) : 0.02);
  const double growth = after->total() / before->total() - 1;
  if (row.name.find("/manual_time") != std::string::npos) {
    diagnosis.note = "it times itself, so the profile also holds work that it does not time.";
  } else if (exact && growth < std::max(0.01, half_instruction)) {
    diagnosis.note = io::cat("its instructions changed by ", io::format_change(growth),
                             ", so code layout or memory access is the likely cause.");
  }
  return diagnosis;
}

}  // namespace weir::tool::gate
