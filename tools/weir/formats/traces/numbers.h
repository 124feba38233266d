// Reads the numbers of one trace, as spreadsheets in any country write them.
//
// "1,250" may mean 1.25 or 1250. The file's earlier numbers, and failing those its separator,
// settle which; where they do not, the cell is refused rather than guessed at.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace weir::tool::traces {

// Refuses a cell that is empty, or too long to be a time or a size.
absl::Status check_cell_length(std::string_view cell);

bool has_digit(std::string_view cell);
bool is_whole_number(std::string_view cell);

// Of a cell that is not empty.
bool ends_in_unit(std::string_view cell);

class TraceNumbers {
 public:
  explicit TraceNumbers(char separator) : separator_(separator) {}

  // With a decimal point and no grouping. It may still be no number.
  absl::StatusOr<std::string> time(std::string_view cell) {
    return plain_number(cell, Column::kTime);
  }
  // A number without a unit of its own counts `unit` bytes. "-" is no bytes.
  absl::StatusOr<std::uint64_t> bytes(std::string_view cell, std::uint64_t unit);

 private:
  enum class Column : std::uint8_t { kTime, kBytes };

  // The number with a decimal point and no grouping.
  absl::StatusOr<std::string> plain_number(std::string_view cell, Column column);
  // 0 where the number has no fraction.
  absl::StatusOr<char> decimal_mark_of(std::string_view number, Column column) const;

  char separator_;
  char decimal_mark_ = 0;  // Until a number shows it.
};

}  // namespace weir::tool::traces
