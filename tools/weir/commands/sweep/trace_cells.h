// Reads the times and sizes of one trace, as spreadsheets in any country write them.
//
// "1,250" may mean 1.25 or 1250. The file's earlier numbers, and failing those its separator,
// settle which; where they do not, the cell is refused rather than guessed at.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace weir::tool::sweep {

class TraceCells {
 public:
  explicit TraceCells(char separator) : separator_(separator) {}

  // From an origin that is the same for the whole file.
  absl::StatusOr<absl::Duration> time(std::string_view cell);
  absl::StatusOr<std::uint64_t> bytes(std::string_view cell);

 private:
  enum class Column : std::uint8_t { kTime, kBytes };
  enum class TimeForm : std::uint8_t { kSeconds, kTimeOfDay, kLocal, kZoned };

  absl::StatusOr<absl::Duration> seconds(std::string_view cell);
  absl::StatusOr<absl::Duration> iso_time(std::string_view cell);
  absl::Status keep_to(TimeForm form, std::string_view cell);

  // The number with a decimal point and no grouping.
  absl::StatusOr<std::string> plain_number(std::string_view cell, Column column);
  // 0 where the number has no fraction.
  absl::StatusOr<char> decimal_mark_of(std::string_view number, Column column) const;

  char separator_;
  char decimal_mark_ = 0;  // Until a number shows it.
  std::optional<TimeForm> time_form_;
};

}  // namespace weir::tool::sweep
