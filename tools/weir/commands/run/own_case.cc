#include "tools/weir/commands/run/own_case.h"

#include <cmath>

#include "bench/suites/queue/case_flags.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::run {
namespace {

absl::StatusOr<std::uint64_t> number_with_unit(std::string_view text, bench::Quantity quantity) {
  if (quantity == bench::Quantity::kBytes) return io::parse_bytes(text);
  if (quantity == bench::Quantity::kPerSecond) {
    WEIR_ASSIGN_OR_RETURN(const double rate, io::parse_rate(text));
    return static_cast<std::uint64_t>(std::round(std::min(rate, 1e18)));
  }
  // A bare time is in nanoseconds, as in the names of cases.
  absl::StatusOr<std::uint64_t> bare = io::parse_count(text);
  if (bare.ok() || quantity == bench::Quantity::kCount) return bare;
  WEIR_ASSIGN_OR_RETURN(const std::chrono::nanoseconds time, io::parse_duration(text));
  return static_cast<std::uint64_t>(time.count());
}

}  // namespace

void add_own_case_options(cli::Command& command, OwnCase& values) {
  for (const bench::CaseFlag& flag : bench::case_flags()) {
    const auto in_plain_numbers = [&flag](std::string_view text) {
      bench::CustomCase unused;
      return flag.read(text, number_with_unit, unused);
    };
    command.option(flag.name, values[flag.name], in_plain_numbers, flag.help)
        .value(flag.value)
        .group("Your own case, instead of a suite");
  }
}

}  // namespace weir::tool::run
