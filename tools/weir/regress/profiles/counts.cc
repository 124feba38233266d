#include "tools/weir/regress/profiles/counts.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cmath>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/regress/pairing/survey.h"
#include "tools/weir/regress/profiles/profile.h"

namespace weir::tool::counts {
namespace {

constexpr gate::Duration kLongestCount = std::chrono::minutes(10);

// So that the baseline does not change over the cost of entering the loop.
double rounded(double count) { return std::round(100 * count) / 100; }

constexpr std::string_view kAfterCall = "--dump-after=weir_counted";

std::string architecture() {
  utsname system{};
  ::uname(&system);
  return system.machine;
}

// The instructions of each path. Dumps begin and end a path by turns.
absl::StatusOr<std::vector<double>> instructions_of_paths(const std::vector<gate::Dump>& dumps) {
  std::vector<double> paths;
  bool within = false;
  for (const gate::Dump& dump : dumps) {
    if (dump.trigger == kAfterCall && architecture() == "aarch64") {
      return absl::AbortedError(
          "on ARM64, callgrind cannot tell where weir_counted returns; call weir_count_mark before "
          "and after each path instead");
    }
    within = !within;
    if (!within) paths.push_back(dump.profile.total());
  }
  if (within) {
    return absl::AbortedError(
        "callgrind saw an odd number of calls of weir_count_mark; each path needs two, and neither "
        "may be a tail call");
  }
  return paths;
}

absl::StatusOr<Counted> read_paths(std::string_view output, const std::vector<double>& seen) {
  constexpr std::string_view kSource = "its output";
  WEIR_ASSIGN_OR_RETURN(const io::Json document, io::parse_json(output, kSource));
  io::Reader reader(document, kSource);
  Counted counted{.build = reader.root()["build"].required().string().value_or("")};
  const std::vector<io::Field> paths = reader.root()["paths"].required().items();
  if (paths.empty() || paths.size() != seen.size()) {
    reader.root()["paths"].fail(
        io::cat("names ", io::counted(paths.size(), "path"), ", but callgrind saw ", seen.size(),
                " between calls of weir_count_mark or within weir_counted"));
  }
  for (std::size_t i = 0; i < std::min(paths.size(), seen.size()); ++i) {
    const io::Field& path = paths[i];
    const double operations = path["operations"].required().number(1).value_or(1);
    if (seen[i] == 0) path.fail("callgrind counted no instruction for it");
    const Cost cost{rounded(seen[i] / operations),
                    path["allocations"].required().number(0).value_or(0) / operations};
    if (!counted.costs.emplace(path["name"].required().string().value_or(""), cost).second) {
      path.fail("repeats a name");
    }
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  return counted;
}

absl::StatusOr<Counted> count_marked_paths(const gate::Invocation& invocation) {
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder folder, io::TempFolder::create());
  // Callgrind 3.19 loses one of a function's two options if a similar name has come before them.
  std::vector<std::string> words = gate::callgrind_command(
      folder.path(),
      {"--dump-before=weir_counted", std::string(kAfterCall), "--dump-before=weir_count_mark"});
  words.push_back(invocation.program);
  words.insert(words.end(), invocation.arguments.begin(), invocation.arguments.end());
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult run,
                        io::run_process({.arguments = words, .timeout = kLongestCount}));
  if (!run.succeeded()) return absl::AbortedError(gate::describe_failure(run));
  WEIR_ASSIGN_OR_RETURN(const std::vector<double> seen,
                        instructions_of_paths(gate::read_dumps(folder.path())));
  return read_paths(run.output, seen);
}

absl::StatusOr<Counted> count_benchmarks(const gate::Invocation& invocation) {
  gate::ChildProgram program(invocation);
  WEIR_ASSIGN_OR_RETURN(const results::Results found,
                        gate::survey(program, {.timeout = kLongestCount, .brief = true}));
  Counted counted{.build = "Google Benchmark, " + architecture()};
  cli::Progress progress("Counting", found.benchmarks.size());
  for (const results::Benchmark& benchmark : found.benchmarks) {
    progress.advance(benchmark.name);
    if (benchmark.outcome == results::Outcome::kSkipped) continue;
    if (benchmark.outcome == results::Outcome::kError) {
      return absl::AbortedError(io::cat(benchmark.name, " failed: ", benchmark.message));
    }
    const auto profile = gate::count_instructions(invocation, benchmark);
    if (absl::IsUnimplemented(profile.status())) {
      cli::warn(io::cat(benchmark.name, " is left out: ", io::message_of(profile.status())));
      continue;
    }
    WEIR_RETURN_IF_ERROR(io::with_context(benchmark.name, profile.status()));
    counted.costs[benchmark.name] = {rounded(profile->total()), rounded(profile->allocations)};
  }
  if (counted.costs.empty()) return absl::AbortedError("it ran no benchmark");
  return counted;
}

}  // namespace

absl::StatusOr<Counted> count_under_callgrind(gate::Invocation invocation) {
  const io::InterruptScope remove_the_folder_first;
  if (!io::find_program("valgrind")) {
    return io::bad_input("counting needs valgrind (on Debian: apt-get install valgrind)");
  }
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder folder, io::TempFolder::create());
  invocation.scratch_folder = folder.path();
  // Asked for its benchmarks, a program with marked paths prints its JSON, or fails.
  const auto names = gate::ChildProgram(invocation).list({.timeout = kLongestCount});
  const bool marked = !names.ok() || io::parse_json(io::join(*names, "\n"), "").ok();
  auto counted = marked ? count_marked_paths(invocation) : count_benchmarks(invocation);
  if (counted.ok()) return counted;
  return absl::AbortedError(io::cat(invocation.program, ": ", io::message_of(counted.status())));
}

}  // namespace weir::tool::counts
