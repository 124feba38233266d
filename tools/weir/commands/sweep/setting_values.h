// Parsers for the values of settings, beyond the units that io/units.h reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/engine_queue.h"
#include "bench/workload/workload.h"
#include "tools/weir/commands/sweep/flows.h"

namespace weir::tool::sweep {

// Refuses "1.000", which is a thousand in many countries.
absl::Status check_decimal_point(std::string_view text);

struct DrainRate {
  double per_second = 0;
  bool in_bytes = false;
};
absl::StatusOr<DrainRate> drain_rate_of(std::string_view text);  // "500/s" or "1MB/s".

absl::StatusOr<std::uint64_t> count_in(std::string_view text, std::uint64_t min, std::uint64_t max);
absl::StatusOr<double> number_in(std::string_view text, double min, double max);
absl::StatusOr<std::uint64_t> message_size(std::string_view text);

// "none" gives no limit.
absl::StatusOr<std::optional<std::uint64_t>> count_limit(std::string_view text);
absl::StatusOr<std::optional<std::uint64_t>> byte_limit(std::string_view text);

absl::StatusOr<Duration> moment(std::string_view text);     // 0 or later.
absl::StatusOr<Duration> time_span(std::string_view text);  // More than 0.
absl::StatusOr<double> positive_rate(std::string_view text);
absl::StatusOr<double> share(std::string_view text);  // From 0 to 100%. A bare 1 is refused.
absl::StatusOr<bool> yes_or_no(std::string_view text);

// The index of `text` among `names`, whatever its case.
absl::StatusOr<std::size_t> index_among(std::string_view text,
                                        const std::vector<std::string_view>& names);

// `names` are in the order of the enum's values.
template <class Enum>
absl::StatusOr<Enum> one_of(std::string_view text, const std::vector<std::string_view>& names) {
  const absl::StatusOr<std::size_t> index = index_among(text, names);
  if (!index.ok()) return index.status();
  return static_cast<Enum>(*index);
}

absl::StatusOr<bench::Arrivals> arrivals_named(std::string_view text);

// "2s@500/s" or "2s@500/s@bursty".
absl::StatusOr<bench::Phase> parse_phase(std::string_view text);

// Lists, joined by commas. A repeated load or strategy counts once.
absl::StatusOr<std::vector<bench::Phase>> phase_list(std::string_view text);
absl::StatusOr<std::vector<std::string>> name_list(std::string_view text, std::size_t most);
// "error=2%,info=98%". A name without a share has 1.
absl::StatusOr<std::vector<Share>> share_list(std::string_view text, std::size_t most);
absl::StatusOr<std::vector<double>> load_list(std::string_view text);
absl::StatusOr<std::vector<bench::Strategy>> strategy_list(std::string_view text);

}  // namespace weir::tool::sweep
