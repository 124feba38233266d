// Reads the times of one trace, row by row, and refuses those that could be read in two ways.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include "tools/weir/formats/traces/date_time.h"
#include "tools/weir/formats/traces/numbers.h"
#include "tools/weir/formats/traces/trace_format.h"

namespace weir::tool::traces {

// The error for a row that holds no time at all, as against one whose time is in doubt.
absl::Status no_time(std::string_view cause);
bool holds_no_time(const absl::Status& status);

// Whether a cell is a number, a date or a time, as the name of a column is not.
bool looks_like_time(std::string_view cell, const TraceFormat& format);

class TraceTimes {
 public:
  explicit TraceTimes(const TraceFormat& format)
      : format_(format), date_orders_(format.date_orders) {}

  // From an origin that is the same for the whole file. `date` is the date column's cell, if there
  // is such a column, and `unit` is what the user or the column's name says that a number counts.
  absl::StatusOr<absl::Duration> read(std::string_view time, std::optional<std::string_view> date,
                                      std::optional<Duration> unit, TraceNumbers& numbers);

  // Dates such as 3/1/24 are read in the first order that no date has yet ruled out. This says
  // whether the last read() failed since the earlier rows must be read again, in one that is left.
  [[nodiscard]] bool must_begin_again() const { return must_begin_again_; }
  [[nodiscard]] const std::vector<DateOrder>& date_orders() const { return date_orders_; }

  // After the last row: fails if the dates leave several orders, and it matters.
  [[nodiscard]] absl::Status check_date_order() const;

  // The least of the units, such as a second, in which times were written; 0 if one had a fraction.
  [[nodiscard]] absl::Duration whole_step() const { return whole_step_; }

  // "milliseconds", "dates and times, day first".
  [[nodiscard]] std::string describe() const;

 private:
  enum class Form : std::uint8_t { kNumber, kClock, kMinutes, kLocal, kZoned };

  absl::StatusOr<absl::Duration> read_formatted(std::string_view cell);
  absl::StatusOr<absl::Duration> read_number(std::string_view cell, TraceNumbers& numbers);
  absl::StatusOr<absl::Duration> read_clock(const DateTime& parts, std::string_view cell);
  absl::StatusOr<absl::Duration> read_date(DateTime parts, std::string_view cell);
  absl::Status supply_year(DateTime& parts, std::string_view cell) const;
  absl::Status settle_order(DateTime& parts, std::string_view cell);
  // Times that each name an instant may change their form, as from a date to a count since 1970.
  absl::Status keep_to(Form form, bool is_instant, std::string_view cell);

  const TraceFormat& format_;
  std::optional<Duration> stated_unit_;
  std::optional<Duration> unit_;
  std::optional<Form> form_;
  bool all_are_instants_ = true;
  bool has_small_numbers_ = false;
  bool forms_vary_ = false;
  absl::Duration whole_step_ = absl::InfiniteDuration();

  std::optional<absl::Duration> last_clock_;
  absl::Duration wrapped_{};  // Whole days, or hours, that a clock has gone round.

  std::optional<DateTime> first_date_;
  std::vector<DateOrder> date_orders_;
  std::map<DateOrder, std::int64_t> first_days_;       // Of the first such date, in each order.
  std::map<DateOrder, std::string> orders_differ_at_;  // From the one in use.
  bool must_begin_again_ = false;
};

}  // namespace weir::tool::traces
