#include "tools/weir/commands/sweep/trace_cells.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/workload/workload.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::sweep {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNowhere = std::string_view::npos;

// In the year 5138 as seconds since 1970, and in 1973 as milliseconds.
constexpr double kLargestSeconds = 1e11;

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

bool ends_in_unit(std::string_view cell) {
  const char last = cell.back();
  return (last >= 'a' && last <= 'z') || (last >= 'A' && last <= 'Z');
}

// A double would lose the nanoseconds of a time since 1970, so the two parts are read apart.
absl::Duration exact_seconds(std::string_view number, double value) {
  const std::size_t point = number.find('.');
  if (point == kNowhere || !all_digits(number.substr(0, point)) ||
      !all_digits(number.substr(point + 1))) {
    const double whole = std::trunc(value);
    return absl::Seconds(whole) + absl::Nanoseconds(std::llround((value - whole) * 1e9));
  }
  std::int64_t whole = 0;
  for (const char digit : number.substr(0, point)) whole = whole * 10 + (digit - '0');
  std::int64_t tenths = 0;  // Of a nanosecond.
  for (std::size_t at = point + 1; at <= point + 10; ++at) {
    tenths = tenths * 10 + (at < number.size() ? number[at] - '0' : 0);
  }
  return absl::Seconds(whole) + absl::Nanoseconds((tenths + 5) / 10);
}

absl::Status not_a_time(std::string_view cell) {
  return io::bad_input(io::quote(cell),
                       " is neither seconds (12.5) nor ISO 8601 (2024-03-01T12:00:00.5Z)");
}

absl::Status check_cell_length(std::string_view cell) {
  if (cell.empty()) return io::bad_input("the cell is empty");
  if (cell.size() > 100) return io::bad_input(io::quote(cell), " is too long");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<absl::Duration> TraceCells::time(std::string_view cell) {
  WEIR_RETURN_IF_ERROR(check_cell_length(cell));
  const bool is_iso = cell.find(':') != kNowhere || (cell.size() > 8 && cell[8] == 'T');
  return is_iso ? iso_time(cell) : seconds(cell);
}

absl::StatusOr<absl::Duration> TraceCells::seconds(std::string_view cell) {
  if (ends_in_unit(cell)) {
    const auto duration = io::parse_duration(cell);
    if (!duration.ok()) return not_a_time(cell);
    WEIR_RETURN_IF_ERROR(keep_to(TimeForm::kSeconds, cell));
    return absl::FromChrono(*duration);
  }
  WEIR_ASSIGN_OR_RETURN(const std::string number, plain_number(cell, Column::kTime));
  const absl::StatusOr<double> value = io::parse_number(number);
  if (!value.ok()) return not_a_time(cell);
  if (std::abs(*value) >= kLargestSeconds) {
    return io::bad_input(io::quote(cell), " is too large for seconds; if these are milliseconds",
                         " or finer, convert them to seconds");
  }
  WEIR_RETURN_IF_ERROR(keep_to(TimeForm::kSeconds, cell));
  return exact_seconds(number, *value);
}

absl::StatusOr<absl::Duration> TraceCells::iso_time(std::string_view cell) {
  struct Layout {
    const char* format;
    TimeForm form;
  };
  static constexpr std::array<Layout, 7> kLayouts{{
      {"%E4Y-%m-%dT%H:%M:%E*S %Ez", TimeForm::kZoned},
      {"%E4Y-%m-%dT%H:%M:%E*S", TimeForm::kLocal},
      {"%E4Y-%m-%dT%H:%M %Ez", TimeForm::kZoned},
      {"%E4Y-%m-%dT%H:%M", TimeForm::kLocal},
      {"%E4Y%m%dT%H%M%E*S %Ez", TimeForm::kZoned},
      {"%E4Y%m%dT%H%M%E*S", TimeForm::kLocal},
      {"%H:%M:%E*S", TimeForm::kTimeOfDay},
  }};
  std::string text(cell);
  std::replace(text.begin(), text.end(), ',', '.');
  if (text.size() > 10 && (text[10] == ' ' || text[10] == 't')) text[10] = 'T';
  if (text.ends_with(" UTC")) text.replace(text.size() - 4, 4, "Z");
  for (const Layout& layout : kLayouts) {
    absl::Time time;
    if (!absl::ParseTime(layout.format, text, &time, nullptr)) continue;
    WEIR_RETURN_IF_ERROR(keep_to(layout.form, cell));
    return time - absl::UnixEpoch();
  }
  return not_a_time(cell);
}

absl::Status TraceCells::keep_to(TimeForm form, std::string_view cell) {
  static constexpr std::array<std::string_view, 4> kForms{
      "a number of seconds", "a time without a date", "a date and time without a zone",
      "a date and time with a zone"};
  if (!time_form_) time_form_ = form;
  if (*time_form_ == form) return absl::OkStatus();
  return io::bad_input(io::quote(cell), " is ", kForms[static_cast<std::size_t>(form)],
                       ", but the first row has ", kForms[static_cast<std::size_t>(*time_form_)]);
}

absl::StatusOr<std::uint64_t> TraceCells::bytes(std::string_view cell) {
  WEIR_RETURN_IF_ERROR(check_cell_length(cell));
  double size = -1;
  if (ends_in_unit(cell)) {
    WEIR_ASSIGN_OR_RETURN(const std::uint64_t exact, io::parse_bytes(cell));
    size = static_cast<double>(exact);
  } else {
    WEIR_ASSIGN_OR_RETURN(const std::string number, plain_number(cell, Column::kBytes));
    size = io::parse_number(number).value_or(-1);
  }
  if (size < 0 || size != std::floor(size)) {
    return io::bad_input(io::quote(cell), " is not a whole number of bytes, 0 or more");
  }
  if (size > static_cast<double>(bench::kLargestMessage)) {
    return io::bad_input(io::quote(cell), " is over the limit of 1 TiB for one message");
  }
  return static_cast<std::uint64_t>(size);
}

absl::StatusOr<std::string> TraceCells::plain_number(std::string_view cell, Column column) {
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

absl::StatusOr<char> TraceCells::decimal_mark_of(std::string_view number, Column column) const {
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

}  // namespace weir::tool::sweep
