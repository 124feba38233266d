#include "bench/program/flags.h"

#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace weir::bench {

const char* const kFlagHelp =
    R"(weir-bench: weir's microbenchmarks. `weir run` runs them and draws the results.
  --suite=NAME     quick, full (the default), targets, smoke, or gate (the default under weir gate)
  --select=REGEX   only the rows whose CASE/CONTENDER matches
  --part=I/N       only the Ith of N parts
  --rounds=N       go through all the rows N times, so that rivals are measured side by side
  --lines          print JSON a line at a time, and take the suite's own number of rounds
A row is measured once, for --benchmark_min_time seconds. Google Benchmark's flags:
)";

namespace {

absl::Status bad_value(const std::string& argument, const char* expected) {
  return absl::InvalidArgumentError(absl::StrCat(argument, ": expected ", expected));
}

}  // namespace

absl::StatusOr<Flags> parse_flags(const std::vector<std::string>& arguments) {
  Flags flags;
  if (std::getenv("WEIR_GATE") != nullptr) flags.selection.suite = "gate";
  for (const std::string& argument : arguments) {
    const std::pair<std::string, std::string> split =
        absl::StrSplit(argument, absl::MaxSplits('=', 1));
    const auto& [name, value] = split;
    if (name == "--suite") {
      flags.selection.suite = value;
    } else if (name == "--select") {
      flags.selection.pattern = value;
    } else if (name == "--part") {
      flags.selection.part = value;
    } else if (name == "--lines") {
      flags.lines = true;
    } else if (name == "--rounds") {
      unsigned rounds = 0;
      if (!absl::SimpleAtoi(value, &rounds) || rounds < 1 || rounds > 1000) {
        return bad_value(argument, "1 to 1000");
      }
      flags.rounds = rounds;
    } else if (name == "--benchmark_min_time") {
      double seconds = 0;
      if (!absl::SimpleAtod(absl::StripSuffix(value, "s"), &seconds) || !(seconds > 0) ||
          seconds > 3600) {
        return bad_value(argument, "seconds, above 0 and at most 3600");
      }
      flags.slice =
          std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
    } else {
      flags.help = flags.help || name == "--help";
      flags.for_library.push_back(argument);
    }
  }
  return flags;
}

}  // namespace weir::bench
