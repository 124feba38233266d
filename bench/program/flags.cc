#include "bench/program/flags.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace weir::bench {

namespace {

constexpr const char* kOwnFlagsHelp =
    R"(weir-bench: weir's microbenchmarks. `weir run` runs them and draws the results.
  --suite=NAME     quick, full (the default), latency, oversubscribed, sleeping, targets, smoke,
                   or gate (the default under weir gate)
  --select=REGEX   only the rows whose CASE/CONTENDER matches
  --subject=NAME   the contender that the gate and the costs of each strategy are about (weir)
  --part=I/N       only the Ith of N parts
  --rounds=N       go through all the rows N times, so that rivals are measured side by side
  --lines          print JSON a line at a time, and take the suite's own number of rounds
  --hang-after=N   stop when a row has taken N seconds more than it should (20)
Any of these measures cases of your own instead of a suite. Give plain numbers: nanoseconds, bytes,
and messages a second.
)";

absl::Status bad_value(const std::string& argument, const std::string& expected) {
  return absl::InvalidArgumentError(absl::StrCat(argument, ": expected ", expected));
}

absl::StatusOr<std::uint64_t> plain_number(std::string_view text, Quantity /*quantity*/) {
  std::uint64_t number = 0;
  if (absl::SimpleAtoi(std::string(text), &number)) return number;
  return absl::InvalidArgumentError("expected a plain number");
}

}  // namespace

std::string flag_help() {
  std::string help = kOwnFlagsHelp;
  for (const CaseFlag& flag : case_flags()) {
    absl::StrAppendFormat(&help, "  %-21s %s\n", absl::StrCat(flag.name, "=", flag.value),
                          flag.help);
  }
  return help +
         "A row is measured once, for --benchmark_min_time seconds. Google Benchmark's flags:\n";
}

absl::StatusOr<Flags> parse_flags(const std::vector<std::string>& arguments) {
  Flags flags;
  if (std::getenv("WEIR_GATE") != nullptr) flags.selection.suite = "gate";
  for (const std::string& argument : arguments) {
    const std::pair<std::string, std::string> split =
        absl::StrSplit(argument, absl::MaxSplits('=', 1));
    const auto& [name, value] = split;
    const auto describing = std::ranges::find(case_flags(), name, &CaseFlag::name);
    if (describing != case_flags().end()) {
      CustomCase& asked = flags.custom ? *flags.custom : flags.custom.emplace();
      if (const auto read = describing->read(value, plain_number, asked); !read.ok()) {
        return absl::InvalidArgumentError(absl::StrCat(argument, ": ", read.status().message()));
      }
      absl::StrAppend(&flags.custom_text, flags.custom_text.empty() ? "" : " ", argument);
    } else if (name == "--hang-after") {
      std::uint64_t& seconds = flags.hang_after_seconds;
      if (!absl::SimpleAtoi(value, &seconds) || seconds < 1 || seconds > 86'400) {
        return bad_value(argument, "1 to 86400");
      }
    } else if (name == "--suite") {
      flags.selection.suite = value;
    } else if (name == "--select") {
      flags.selection.pattern = value;
    } else if (name == "--subject") {
      flags.selection.subject = value;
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
  if (flags.selection.suite == "custom" && !flags.custom) flags.custom.emplace();
  if (flags.custom) flags.selection.suite = "custom";
  return flags;
}

}  // namespace weir::bench
