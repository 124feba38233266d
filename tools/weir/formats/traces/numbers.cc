#include "tools/weir/formats/traces/numbers.h"

#include <algorithm>
#include <cmath>

#include "bench/workload/workload.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::traces {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNowhere = std::string_view::npos;

bool all_digits(std::string_view text) { return text.find_first_not_of(kDigits) == kNowhere; }

// Spaces, no-break spaces and apostrophes can only group thousands.
std::string with_one_group_mark(std::string_view cell) {
  std::string number(cell);
  for (const std::string_view mark : {"\u00a0", "\u202f", "\u2009", "\u2019", " ", "'"}) {
    for (std::size_t at = number.find(mark); at != kNowhere; at = number.find(mark, at)) {
      number.replace(at, mark.size(), "_");
    }
  }
  return number;
}

bool grouped_in_threes(std::string_view whole) {
  const std::size_t first = whole.find_first_of(".,_");
  if (first == kNowhere) return true;
  if (first == 0 || first > 3 || (whole.size() - first) % 4 != 0) return false;
  for (std::size_t at = first; at < whole.size(); at += 4) {
    if (whole[at] != whole[first] || !all_digits(whole.substr(at + 1, 3))) return false;
  }
  return true;
}

}  // namespace

bool has_digit(std::string_view cell) { return cell.find_first_of(kDigits) != kNowhere; }

bool is_whole_number(std::string_view cell) { return !cell.empty() && all_digits(cell); }

bool ends_in_unit(std::string_view cell) {
  const char last = cell.back();
  return (last >= 'a' && last <= 'z') || (last >= 'A' && last <= 'Z');
}

absl::Status check_cell_length(std::string_view cell) {
  if (cell.empty()) return io::bad_input("the cell is empty");
  if (cell.size() > 100) return io::bad_input(io::quote(cell), " is too long");
  return absl::OkStatus();
}

absl::StatusOr<std::uint64_t> TraceNumbers::bytes(std::string_view cell, std::uint64_t unit) {
  if (cell == "-") return 0;
  if (cell.empty()) {
    return io::bad_input(
        "the cell is empty; write 0 or - for no bytes, or give --bytes-column none");
  }
  WEIR_RETURN_IF_ERROR(check_cell_length(cell));
  double size = -1;
  if (ends_in_unit(cell)) {
    WEIR_ASSIGN_OR_RETURN(const std::uint64_t exact, io::parse_bytes(cell));
    size = static_cast<double>(exact);
  } else {
    WEIR_ASSIGN_OR_RETURN(const std::string number, plain_number(cell, Column::kBytes));
    size = io::parse_number(number).value_or(-1);
    if (unit > 1 && size > 0) size = std::round(size * static_cast<double>(unit));
  }
  if (size < 0 || size != std::floor(size)) {
    return io::bad_input(io::quote(cell), " is not a whole number of bytes, 0 or more");
  }
  if (size > static_cast<double>(bench::kLargestMessage)) {
    return io::bad_input(io::quote(cell), " is over the limit of 1 TiB for one message");
  }
  return static_cast<std::uint64_t>(size);
}

absl::StatusOr<std::string> TraceNumbers::plain_number(std::string_view cell, Column column) {
  if (all_digits(cell)) return std::string(cell);
  const bool negative = cell.front() == '-';
  std::string number = with_one_group_mark(cell.substr(negative ? 1 : 0));
  WEIR_ASSIGN_OR_RETURN(const char mark, decimal_mark_of(number, column));
  const std::size_t point = mark == 0 ? number.size() : number.rfind(mark);
  std::string whole = number.substr(0, point);
  if (!grouped_in_threes(whole)) return std::string(cell);  // For the caller to refuse.
  std::erase_if(whole, [](char letter) { return letter == '.' || letter == ',' || letter == '_'; });
  if (negative) whole.insert(0, 1, '-');
  if (mark == 0) return whole;
  if (decimal_mark_ != 0 && decimal_mark_ != mark) {
    return io::bad_input(io::quote(cell), " has \"", mark, "\" as its decimal mark, but earlier",
                         " numbers have \"", decimal_mark_, '"');
  }
  decimal_mark_ = mark;
  return io::cat(whole, '.', std::string_view(number).substr(point + 1));
}

absl::StatusOr<char> TraceNumbers::decimal_mark_of(std::string_view number, Column column) const {
  constexpr char kNone = 0;
  const std::size_t last = number.find_last_of(".,");
  if (last == kNowhere) return kNone;
  const char mark = number[last];
  if (number.find(mark) != last) return kNone;
  if (number.front() == '0' || !grouped_in_threes(number)) return mark;

  if (decimal_mark_ != 0) return decimal_mark_ == mark ? mark : kNone;
  if (column == Column::kTime && (mark == '.' || separator_ == ';')) return mark;
  if (column == Column::kBytes && mark == ',' && separator_ == ',') return kNone;
  return io::bad_input(io::quote(number), " is ambiguous, as \"", mark, "\" may mark decimals or",
                       " thousands; save the numbers with a decimal point and no grouping");
}

}  // namespace weir::tool::traces
