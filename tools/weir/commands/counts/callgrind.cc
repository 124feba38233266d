#include "tools/weir/commands/counts/callgrind.h"

#include <cmath>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/gate/program.h"

namespace weir::tool::counts {
namespace {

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
    // Rounded, so that the baseline does not change over the cost of entering the loop.
    const Cost cost{std::round(100 * instructions / operations) / 100,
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

}  // namespace

absl::StatusOr<Counted> count_under_callgrind(const std::string& program) {
  const io::InterruptScope remove_the_folder_first;
  if (!io::find_program("valgrind")) return io::bad_input("counting needs valgrind in $PATH");
  WEIR_ASSIGN_OR_RETURN(const io::TempFolder folder, io::TempFolder::create());
  WEIR_ASSIGN_OR_RETURN(
      const io::ProcessResult run,
      io::run_process({.arguments = {"valgrind", "--quiet", "--tool=callgrind",
                                     "--toggle-collect=weir_counted", "--dump-after=weir_counted",
                                     "--callgrind-out-file=%q{WEIR_CALLS}/call", program},
                       .environment = {{"WEIR_CALLS", folder.path()}},
                       .timeout = std::chrono::minutes(10)}));
  if (!run.succeeded()) return absl::AbortedError(program + ": " + gate::describe_failure(run));
  auto counted = read_calls(run.output, folder.path());
  if (counted.ok()) return counted;
  return absl::AbortedError(io::cat(program, ": ", io::message_of(counted.status())));
}

}  // namespace weir::tool::counts
