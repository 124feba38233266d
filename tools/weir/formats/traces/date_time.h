// Takes apart a date, a clock time or both, as logs and spreadsheets spell them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/container/inlined_vector.h>
#include <absl/status/status.h>
#include <absl/time/time.h>
#include "tools/weir/formats/traces/trace_format.h"

namespace weir::tool::traces {

struct DateTime {
  enum class Date : std::uint8_t {
    kNone,
    kFull,
    kYearless,
    kUnordered,  // As in 3/1/24. It is to be read from `numbers`, in one of `orders`.
  };

  Date date = Date::kNone;
  int year = 2000;  // A leap year, so that any day exists.
  int month = 1;
  int day = 1;
  std::array<int, 3> numbers{};
  absl::InlinedVector<DateOrder, 3> orders{};

  int clock_fields = 0;  // Of "12:30", which is taken as hours and minutes, 2.
  bool has_fraction = false;
  absl::Duration clock{};  // Since midnight.

  std::optional<absl::Duration> offset{};  // From UTC.
  std::string zone{};                      // An abbreviation whose offset is not known.
};

// The day is not checked against the month.
std::optional<DateTime> parse_date_time(std::string_view text);

// The same by a format as strptime takes it, in which %f is the fraction of a second.
std::optional<DateTime> parse_date_time(std::string_view text, std::string_view format);

// Refuses a format with which the above could give no time, or a wrong one.
absl::Status check_time_format(std::string_view format);

// Of "Z", "UTC" or "+02:00".
std::optional<Duration> parse_utc_offset(std::string_view text);

}  // namespace weir::tool::traces
