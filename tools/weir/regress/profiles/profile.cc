#include "tools/weir/regress/profiles/profile.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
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

// In callgrind's format, "fn=" names a function and a line of two numbers gives its own cost. After
// "cfn=" and "calls=", that line gives the cost of the call instead.
void add_dump(std::string_view text, double weight, Profile& profile) {
  constexpr std::array<std::string_view, 6> kAllocators{
      "malloc", "calloc", "realloc", "memalign", "posix_memalign", "aligned_alloc"};
  const auto allocates = [&](std::string_view name) {
    return std::count(kAllocators.begin(), kAllocators.end(), name.substr(0, name.find('@'))) > 0;
  };
  std::string function;
  std::string_view callee;
  bool in_call = false;
  for (const std::string_view line : io::split(text, '\n')) {
    if (line.starts_with("fn=")) {
      function = line.substr(3);
    } else if (line.starts_with("cfn=")) {
      callee = line.substr(4);
    } else if (line.starts_with("calls=")) {
      in_call = true;
      if (!allocates(callee) || allocates(function)) continue;
      profile.allocations +=
          weight * io::parse_number(io::split(line.substr(6), ' ')[0]).value_or(0);
    } else if (line.find_first_of("0123456789") == 0 && !std::exchange(in_call, false)) {
      profile.functions[function] +=
          weight * io::parse_number(line.substr(line.rfind(' ') + 1)).value_or(0);
    }
  }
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

double Profile::total() const {
  double sum = 0;
  for (const auto& [name, cost] : functions) sum += cost;
  return sum;
}

absl::StatusOr<Profile> count_instructions(Invocation invocation,
                                           const results::Benchmark& benchmark) {
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder folder, io::TempFolder::create());
  // The library calls the first two around every timed loop, and the third after each benchmark.
  // Starting its timers is left out. From 1.9.5, it begins by running the program again.
  invocation.launcher = {"env",
                         "WEIR_DUMPS=" + folder.path(),
                         "valgrind",
                         "--quiet",
                         "--vgdb=no",
                         "--tool=callgrind",
                         "--trace-children=yes",
                         "--toggle-collect=benchmark::State::StartKeepRunning()",
                         "--collect-atstart=yes",
                         "--zero-before=benchmark::State::StartKeepRunning()",
                         "--dump-before=benchmark::State::FinishKeepRunning()",
                         "--dump-before=benchmark::JSONReporter::ReportRuns(*",
                         "--compress-strings=no",
                         "--compress-pos=no",
                         "--separate-recs=1",
                         "--callgrind-out-file=%q{WEIR_DUMPS}/dump"};
  invocation.min_time = std::chrono::milliseconds(100);
  // The second repetition is counted, so that what a benchmark sets up on first use is not.
  WEIR_ASSIGN_OR_RETURN(const results::Results run, run_profiled(invocation, benchmark, 2));
  const results::Benchmark* own = run.find(benchmark.name);
  if (own->iterations < 1) {
    return absl::UnimplementedError(
        "it reports only aggregates, which do not say how many iterations it ran");
  }
  std::vector<std::vector<std::string>> loops(1);  // Of each benchmark that ran.
  for (std::size_t number = 1;; ++number) {
    auto dump = io::read_bytes(io::cat(folder.path(), "/dump.", number));
    if (!dump.ok()) break;
    if (dump->find("--dump-before=benchmark::State::Finish") != std::string::npos) {
      loops.back().push_back(*std::move(dump));
    } else if (!loops.back().empty()) {
      loops.emplace_back();
    }
  }
  if (loops.back().empty()) loops.pop_back();
  if (loops.size() != run.benchmarks.size()) {
    return absl::AbortedError("callgrind did not find the timed loop; is the program stripped?");
  }
  // Earlier loops only found the number of iterations. Each thread ends the last one.
  const std::vector<std::string>& dumps = loops[static_cast<std::size_t>(own - &run.benchmarks[0])];
  Profile profile;
  for (auto dump = dumps.end() - std::min<std::ptrdiff_t>(own->threads, std::ssize(dumps));
       dump != dumps.end(); ++dump) {
    add_dump(*dump, 1 / own->iterations, profile);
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
  const auto before = profile(base, row.in_base);
  const auto after = before.ok() ? profile(candidate, row.in_candidate) : before;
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
