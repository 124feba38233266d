// Reads the times of one trace, row by row, and refuses those that could be read in two ways.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include "tools/weir/commands/sweep/date_time.h"
#include "tools/weir/commands/sweep/trace_columns.h"
#include "tools/weir/commands/sweep/trace_numbers.h"

namespace weir::tool::sweep {

class TraceTimes {
 public:
  TraceTimes(const TraceFormat& format, const TraceColumns& columns);

  // From an origin that is the same for the whole file. `date` is the date column's cell, if any.
  absl::StatusOr<absl::Duration> read(std::string_view time, std::string_view date,
                                      TraceNumbers& numbers);

  // Dates such as 3/1/2024 are read month first until one, such as 13/1/2024, shows the order.
  // This says whether the last read() failed since the earlier rows must be read again, day first.
  [[nodiscard]] bool turned_out_day_first() const { return turned_out_day_first_; }

  // After the last row: fails if no date showed the order, and it matters.
  [[nodiscard]] absl::Status check_date_order() const;

  // "milliseconds", "dates and times, day first".
  [[nodiscard]] std::string describe() const;

 private:
  enum class Form : std::uint8_t { kNumber, kClock, kMinutes, kLocal, kZoned };

  absl::StatusOr<absl::Duration> read_number(std::string_view cell, TraceNumbers& numbers);
  absl::StatusOr<absl::Duration> read_clock(const DateTime& parts, std::string_view cell);
  absl::StatusOr<absl::Duration> read_date(DateTime parts, std::string_view cell);
  absl::Status settle_order(DateTime& parts, std::string_view cell);
  absl::Status keep_to(Form form, std::string_view cell);

  std::optional<Duration> stated_unit_;
  std::optional<Duration> unit_;
  std::optional<DateOrder> date_order_;
  std::optional<RowOrder> row_order_;
  bool has_date_column_;
  std::optional<Form> form_;

  std::optional<absl::Duration> last_clock_;
  absl::Duration wrapped_{};  // Whole days, or hours, that a clock has gone round.

  std::optional<DateTime> first_date_;
  std::optional<std::int64_t> swap_days_;  // How far the other order moves the first row.
  std::string order_matters_at_;
  bool turned_out_day_first_ = false;
};

}  // namespace weir::tool::sweep
