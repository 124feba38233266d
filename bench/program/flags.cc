#include "bench/program/flags.h"

#include <algorithm>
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
  --subject=NAME   the contender that the gate and the costs of each strategy are about (weir)
  --part=I/N       only the Ith of N parts
  --rounds=N       go through all the rows N times, so that rivals are measured side by side
  --lines          print JSON a line at a time, and take the suite's own number of rounds
  --hang-after=N   stop when a row has taken N seconds more than it should (20)
Any of these measures one case of your own instead of a suite:
  --producers=N, --consumers=N   threads on each side (1 and 1)
  --work=NS                      a producer's work between calls (200); 0 is flat out
  --consumer-work=NS             a consumer's, after each message (little enough to keep up)
  --payload-bytes=N              the size of every message
  --payload=NAME                 or a WEIR_BENCH_PAYLOAD of this program
  --max-count=N, --max-bytes=N   the limits (with neither, 4096 and 2048000)
  --overflow=STRATEGY            reject (the default), drop-incoming, drop-oldest, block or grow
  --needs=LIST                   only queues with these: one-order, byte-limit, lock-free
A row is measured once, for --benchmark_min_time seconds. Google Benchmark's flags:
)";

namespace {

absl::Status bad_value(const std::string& argument, const std::string& expected) {
  return absl::InvalidArgumentError(absl::StrCat(argument, ": expected ", expected));
}

template <class Number>
absl::Status read_number(const std::string& argument, const std::string& value, std::uint64_t least,
                         std::uint64_t most, Number& number) {
  std::uint64_t read = 0;
  if (!absl::SimpleAtoi(value, &read) || read < least || read > most) {
    return bad_value(argument, absl::StrCat(least, " to ", most));
  }
  number = read;
  return absl::OkStatus();
}

absl::Status read_needs(const std::string& argument, const std::string& value, Promises& needs) {
  const std::vector<std::string> words = absl::StrSplit(value, ',', absl::SkipEmpty());
  for (const std::string& word : words) {
    const auto* const known = std::find_if(kPromiseNames.begin(), kPromiseNames.end(),
                                           [&](const auto& each) { return each.second == word; });
    if (known == kPromiseNames.end()) {
      return bad_value(argument, "one-order, byte-limit or lock-free, joined by commas");
    }
    needs |= known->first;
  }
  return absl::OkStatus();
}

// Nothing if the flag does not describe a custom case.
std::optional<absl::Status> read_custom(const std::string& argument, const std::string& name,
                                        const std::string& value, CustomCase& asked) {
  constexpr std::uint64_t kMostThreads = 512;
  constexpr std::uint64_t kLongestWorkNs = 100'000;
  const auto number = [&](std::uint64_t least, std::uint64_t most, auto& field) {
    return read_number(argument, value, least, most, field);
  };
  if (name == "--producers") return number(1, kMostThreads, asked.producers);
  if (name == "--consumers") return number(0, kMostThreads, asked.consumers);
  if (name == "--work") return number(0, kLongestWorkNs, asked.work_ns);
  if (name == "--consumer-work") return number(0, kLongestWorkNs, asked.consumer_work_ns);
  if (name == "--payload-bytes") return number(1, kLargestStatedBytes, asked.payload_bytes);
  if (name == "--max-count") return number(1, 1 << 20, asked.max_count);
  if (name == "--max-bytes") return number(1, std::uint64_t{1} << 34, asked.max_bytes);
  if (name == "--needs") return read_needs(argument, value, asked.needs);
  if (name == "--payload") {
    asked.own_payload = value;
    return absl::OkStatus();
  }
  if (name != "--overflow") return std::nullopt;
  const std::optional<Overflow> overflow = parse_overflow(value);
  if (!overflow) return bad_value(argument, "reject, drop-incoming, drop-oldest, block or grow");
  asked.overflow = *overflow;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Flags> parse_flags(const std::vector<std::string>& arguments) {
  Flags flags;
  if (std::getenv("WEIR_GATE") != nullptr) flags.selection.suite = "gate";
  for (const std::string& argument : arguments) {
    const std::pair<std::string, std::string> split =
        absl::StrSplit(argument, absl::MaxSplits('=', 1));
    const auto& [name, value] = split;
    CustomCase asked = flags.custom.value_or(CustomCase());
    if (const std::optional<absl::Status> read = read_custom(argument, name, value, asked)) {
      if (!read->ok()) return *read;
      flags.custom = asked;
      absl::StrAppend(&flags.custom_text, flags.custom_text.empty() ? "" : " ", argument);
    } else if (name == "--hang-after") {
      const absl::Status status = read_number(argument, value, 1, 86'400, flags.hang_after_seconds);
      if (!status.ok()) return status;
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
