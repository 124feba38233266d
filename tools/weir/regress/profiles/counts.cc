#include "tools/weir/regress/profiles/counts.h"

#include <sys/utsname.h>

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

// Callgrind writes one numbered file after each call. 0 if there is no such call.
double instructions_of_call(const std::string& folder, std::size_t number) {
  constexpr std::string_view kMark = "totals:";
  const std::string text = io::read_bytes(io::cat(folder, "/call.", number)).value_or("");
  for (const std::string_view line : io::split(text, '\n')) {
    if (line.starts_with(kMark))
      return io::parse_number(io::trim(line.substr(kMark.size()))).value_or(0);
  }
  return 0;
}

absl::StatusOr<Counted> read_calls(std::string_view output, const std::string& folder) {
  constexpr std::string_view kSource = "its output";
  WEIR_ASSIGN_OR_RETURN(const io::Json document, io::parse_json(output, kSource));
  io::Reader reader(document, kSource);
  Counted counted{.build = reader.root()["build"].required().string().value_or("")};
  std::size_t calls = 0;
  for (const io::Field& path : reader.root()["paths"].required().items()) {
    const double operations = path["operations"].required().number(1).value_or(1);
    const double instructions = instructions_of_call(folder, ++calls);
    if (instructions == 0) path.fail("callgrind saw no call of weir_counted for it");
    const Cost cost{rounded(instructions / operations),
                    path["allocations"].required().number(0).value_or(0) / operations};
    if (!counted.costs.emplace(path["name"].required().string().value_or(""), cost).second) {
      path.fail("repeats a name");
    }
  }
  if (calls == 0 || instructions_of_call(folder, calls + 1) > 0) {
    reader.root()["paths"].fail("must name every call of weir_counted");
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  return counted;
}

absl::StatusOr<Counted> count_marked_paths(const gate::Invocation& invocation) {
  std::vector<std::string> words{"valgrind",
                                 "--quiet",
                                 "--tool=callgrind",
                                 "--toggle-collect=weir_counted",
                                 "--dump-after=weir_counted",
                                 "--callgrind-out-file=%q{WEIR_CALLS}/call",
                                 invocation.program};
  words.insert(words.end(), invocation.arguments.begin(), invocation.arguments.end());
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult run,
                        io::run_process({.arguments = words,
                                         .environment = {{"WEIR_CALLS", invocation.scratch_folder}},
                                         .timeout = kLongestCount}));
  if (!run.succeeded()) return absl::AbortedError(gate::describe_failure(run));
  return read_calls(run.output, invocation.scratch_folder);
}

absl::StatusOr<Counted> count_benchmarks(const gate::Invocation& invocation) {
  gate::ChildProgram program(invocation);
  WEIR_ASSIGN_OR_RETURN(const results::Results found,
                        gate::survey(program, {.timeout = kLongestCount, .brief = true}));
  utsname system{};
  ::uname(&system);
  Counted counted{.build = io::cat("Google Benchmark, ", system.machine)};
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
