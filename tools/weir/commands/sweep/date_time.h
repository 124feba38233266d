// Takes apart a date, a clock time or both, as logs and spreadsheets spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/time/time.h>

namespace weir::tool::sweep {

struct DateTime {
  enum class Date : std::uint8_t {
    kNone,
    kFull,
    kYearless,
    kEitherOrder,  // As in 3/1/2024. `month` is the first number and `day` the second.
  };

  Date date = Date::kNone;
  int year = 2000;  // A leap year, so that any day exists.
  int month = 1;
  int day = 1;

  int clock_fields = 0;  // Of "12:30", which is taken as hours and minutes, 2.
  bool has_fraction = false;
  absl::Duration clock{};  // Since midnight.

  std::optional<absl::Duration> offset{};  // From UTC.
  std::string zone{};                      // An abbreviation whose offset is not known.
};

// The day is not checked against the month.
std::optional<DateTime> parse_date_time(std::string_view text);

}  // namespace weir::tool::sweep
