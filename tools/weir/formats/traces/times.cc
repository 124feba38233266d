#include "tools/weir/formats/traces/times.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <absl/time/civil_time.h>
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/traces/columns.h"

namespace weir::tool::traces {
namespace {

constexpr std::array<std::string_view, 5> kTimeForms{
    "a number", "a time without a date", "minutes and seconds", "a date and time without a zone",
    "a date and time with a zone"};

// Since 1970, these are the years 1998 to 2099.
constexpr double kEarliestEpoch = 9e8;
constexpr double kLatestEpoch = 4.1e9;
constexpr double kLargestSeconds = 1e11;

std::optional<Duration> unit_by_magnitude(double value) {
  if (std::abs(value) < kLargestSeconds) return std::chrono::seconds(1);
  for (const std::int64_t nanoseconds : {1'000'000, 1'000, 1}) {
    const double seconds = value * static_cast<double>(nanoseconds) / 1e9;
    if (seconds >= kEarliestEpoch && seconds < kLatestEpoch) return Duration(nanoseconds);
  }
  return std::nullopt;
}

// A double would lose the nanoseconds of a time since 1970, so the two parts are read apart.
absl::Duration exact_time(std::string_view number, double value, Duration unit) {
  const auto rounded = [&](double part) {
    return absl::Nanoseconds(std::llround(part * static_cast<double>(unit.count())));
  };
  const std::size_t point = std::min(number.find('.'), number.size());
  const auto whole = io::parse_integer(number.substr(0, point));
  if (!whole.ok() || number.find_first_of("-eE") != std::string_view::npos) {
    return absl::FromChrono(unit) * std::trunc(value) + rounded(value - std::trunc(value));
  }
  const double fraction =
      point == number.size() ? 0 : io::parse_number(io::cat('0', number.substr(point))).value_or(0);
  return absl::FromChrono(unit) * *whole + rounded(fraction);
}

// "20240301120000", which as a number is no time since 1970 in any unit.
bool is_compact_date(std::string_view cell) {
  return (cell.starts_with("19") || cell.starts_with("20")) &&
         std::min(cell.find_first_not_of("0123456789"), cell.size()) == 14;
}

absl::Status not_a_time(std::string_view cell) {
  return no_time(io::cat(io::quote(cell), " is neither a number (12.5) nor a date and time ",
                         "(2024-03-01 12:00:00.5)",
                         has_digit(cell) ? "; --time-format reads other forms" : ""));
}

std::string order_name(DateOrder order, char between) {
  constexpr std::array<std::string_view, 3> kFirsts{"day", "month", "year"};
  return io::cat(kFirsts[static_cast<std::size_t>(order)], between, "first");
}

std::string order_flags(const std::vector<DateOrder>& orders) {
  std::vector<std::string> names;
  names.reserve(orders.size());
  for (const DateOrder order : orders) names.push_back(order_name(order, '-'));
  return "--date-order " + io::join(names, " or ");
}

// None if the date does not exist in that order.
std::optional<absl::CivilDay> day_in(const DateTime& parts, DateOrder order) {
  if (std::ranges::count(parts.orders, order) == 0) return std::nullopt;
  auto [day, month, year] = parts.numbers;
  if (order == DateOrder::kMonthFirst) std::swap(day, month);
  if (order == DateOrder::kYearFirst) std::swap(day, year);
  const absl::CivilDay civil(year + (year < 100 ? 2000 : 0), month, day);
  return civil.month() == month && civil.day() == day ? std::optional(civil) : std::nullopt;
}

absl::Duration step_of(const DateTime& parts) {
  if (parts.has_fraction) return absl::ZeroDuration();
  return absl::Seconds(parts.clock_fields == 2 ? 60 : 1);
}

}  // namespace

absl::Status no_time(std::string_view cause) { return absl::OutOfRangeError(std::string(cause)); }

bool holds_no_time(const absl::Status& status) { return absl::IsOutOfRange(status); }

bool looks_like_time(std::string_view cell, const TraceFormat& format) {
  if (!check_cell_length(cell).ok() || !has_digit(cell)) return false;
  if (!format.time_format.empty() && parse_date_time(cell, format.time_format)) return true;
  return cell.find_first_not_of("0123456789.,") == std::string_view::npos ||
         io::parse_number(cell).ok() || parse_date_time(cell) || io::parse_duration(cell).ok();
}

absl::StatusOr<absl::Duration> TraceTimes::read(std::string_view time,
                                                std::optional<std::string_view> date,
                                                std::optional<Duration> unit,
                                                TraceNumbers& numbers) {
  if (const absl::Status fit = check_cell_length(time); !fit.ok()) {
    return no_time(io::message_of(fit));
  }
  stated_unit_ = unit;
  if (!format_.time_format.empty()) {
    return read_formatted(date ? io::cat(*date, ' ', time) : std::string(time));
  }
  if (!has_digit(time)) return not_a_time(time);
  const bool may_be_number = time.find_first_of(":/") == std::string_view::npos;
  const bool is_plain = time.find_first_not_of("0123456789.") == std::string_view::npos &&
                        time.find('.') == time.rfind('.') &&
                        (stated_unit_ || !is_compact_date(time));
  std::optional<DateTime> parts = is_plain ? std::nullopt : parse_date_time(time);
  if (!parts && !may_be_number) return not_a_time(time);
  const bool lacks_date = !parts || parts->date == DateTime::Date::kNone;
  if (!date || !lacks_date) {
    if (!parts) return read_number(time, numbers);
    return lacks_date ? read_clock(*parts, time) : read_date(*std::move(parts), time);
  }

  absl::Duration clock;
  if (!parts) {
    WEIR_ASSIGN_OR_RETURN(clock, read_number(time, numbers));
    if (clock >= absl::Seconds(kEarliestEpoch)) return clock;  // It holds the date itself.
    return io::bad_input(io::quote(time),
                         " is a number beside a date column; give --time-format if it is",
                         " a clock time, or --date-column none if it does not restart each day");
  }
  const std::optional<DateTime> day = parse_date_time(*date);
  if (!day || day->date == DateTime::Date::kNone || day->clock != absl::ZeroDuration()) {
    return io::bad_input(io::quote(*date),
                         " in the date column is not a date; to ignore that column,",
                         " give --date-column none");
  }
  if (parts->clock_fields == 2 && parts->has_fraction) return not_a_time(io::cat(*date, ' ', time));
  parts->date = day->date;
  parts->year = day->year;
  parts->month = day->month;
  parts->day = day->day;
  parts->numbers = day->numbers;
  parts->orders = day->orders;
  return read_date(*std::move(parts), io::cat(*date, ' ', time));
}

absl::StatusOr<absl::Duration> TraceTimes::read_formatted(std::string_view cell) {
  std::optional<DateTime> parts = parse_date_time(cell, format_.time_format);
  if (!parts) {
    return no_time(
        io::cat(io::quote(cell), " does not match --time-format ", io::quote(format_.time_format)));
  }
  if (parts->date != DateTime::Date::kNone) return read_date(*std::move(parts), cell);
  stated_unit_ = std::chrono::minutes(1);  // The format says what "12:30" ends in.
  return read_clock(*parts, cell);
}

absl::StatusOr<absl::Duration> TraceTimes::read_number(std::string_view cell,
                                                       TraceNumbers& numbers) {
  if (ends_in_unit(cell)) {
    const auto duration = io::parse_duration(cell);
    if (!duration.ok()) return not_a_time(cell);
    WEIR_RETURN_IF_ERROR(keep_to(Form::kNumber, false, cell));
    whole_step_ = absl::ZeroDuration();
    return absl::FromChrono(*duration);
  }
  WEIR_ASSIGN_OR_RETURN(const std::string number, numbers.time(cell));
  const absl::StatusOr<double> value = io::parse_number(number);
  if (!value.ok() || std::abs(*value) > 9e18) return not_a_time(cell);
  const std::optional<Duration> unit = stated_unit_ ? stated_unit_ : unit_by_magnitude(*value);
  const std::string_view hint = "; give --time-unit s, ms, us or ns";
  if (!unit) {
    return io::bad_input(io::quote(cell),
                         " is too large for seconds, and is no recent time since 1970", hint);
  }
  if (!stated_unit_ && !form_ && *value > 40'000 && *value < 50'000) {
    return io::bad_input(io::quote(cell), " may be seconds, or a spreadsheet's count of days;",
                         " give --time-unit s or --time-unit d");
  }
  const absl::Duration time = exact_time(number, *value, *unit);
  const bool is_instant =
      time >= absl::Seconds(kEarliestEpoch) && time < absl::Seconds(kLatestEpoch);
  // A duration, or a figure in a summary, would make the trace decades long.
  const bool is_small = time < absl::Seconds(kEarliestEpoch / 2);
  if (form_ && all_are_instants_ && is_small) {
    return no_time(io::cat(io::quote(cell), " is no time since 1970, as the earlier rows have"));
  }
  if (is_instant && has_small_numbers_) {
    return io::bad_input(io::quote(cell), " is a time since 1970, but the earlier rows have none;",
                         " name the one column of times with --time-column");
  }
  has_small_numbers_ = is_small;
  WEIR_RETURN_IF_ERROR(keep_to(Form::kNumber, is_instant, cell));
  if (unit_.value_or(*unit) != *unit) {
    if (!stated_unit_ && !all_are_instants_) {
      return io::bad_input(io::quote(cell), " seems to be in another unit than the first row",
                           hint);
    }
    forms_vary_ = true;
  }
  unit_ = unit;
  const bool is_whole = number.find_first_of(".eE") == std::string::npos;
  whole_step_ = std::min(whole_step_, is_whole ? absl::FromChrono(*unit) : absl::ZeroDuration());
  return time;
}

// A clock goes round, so a step back may be a step into the next day.
absl::StatusOr<absl::Duration> TraceTimes::read_clock(const DateTime& parts,
                                                      std::string_view cell) {
  const bool in_minutes = parts.clock_fields == 2 && stated_unit_ != std::chrono::minutes(1);
  if (in_minutes && !parts.has_fraction && !form_ && stated_unit_ != std::chrono::seconds(1)) {
    return io::bad_input(io::quote(cell), " may end in minutes or in seconds; give --time-unit min",
                         " or --time-unit s");
  }
  WEIR_RETURN_IF_ERROR(keep_to(in_minutes ? Form::kMinutes : Form::kClock, false, cell));
  whole_step_ = std::min(whole_step_, step_of(parts) / (in_minutes ? 60 : 1));
  const absl::Duration clock =
      (parts.clock - parts.offset.value_or(absl::ZeroDuration())) / (in_minutes ? 60 : 1);
  const absl::Duration round = absl::Hours(in_minutes ? 1 : 24);
  const double step = absl::FDivDuration(clock - last_clock_.value_or(clock), round);
  last_clock_ = clock;
  constexpr double kNear = 1.0 / 24;
  if (format_.row_order == RowOrder::kAny) return clock;
  if (!format_.row_order && step < -0.25 && step > -0.75) {
    return io::bad_input(io::quote(cell), " may be in the next ", in_minutes ? "hour" : "day",
                         " or out of order; give --row-order oldest-first, newest-first or any");
  }
  const double most_back = !format_.row_order                            ? 0.75
                           : format_.row_order == RowOrder::kOldestFirst ? kNear
                                                                         : 1 - kNear;
  const double most_forward = format_.row_order == RowOrder::kNewestFirst ? kNear : 1 - kNear;
  if (step <= -most_back) wrapped_ += round;
  if (step > most_forward) wrapped_ -= round;
  return clock + wrapped_;
}

absl::StatusOr<absl::Duration> TraceTimes::read_date(DateTime parts, std::string_view cell) {
  if (parts.date == DateTime::Date::kUnordered) WEIR_RETURN_IF_ERROR(settle_order(parts, cell));
  const bool states_offset = parts.offset.has_value();
  if (!parts.offset && format_.utc_offset) parts.offset = absl::FromChrono(*format_.utc_offset);
  if (!first_date_) first_date_ = parts;
  WEIR_RETURN_IF_ERROR(supply_year(parts, cell));
  const absl::CivilDay day(parts.year, parts.month, parts.day);
  if (day.month() != parts.month || day.day() != parts.day || parts.clock > absl::Hours(24)) {
    return io::bad_input(io::quote(cell), " is no day or time that exists");
  }
  if (parts.clock_fields == 0) {
    return io::bad_input(io::quote(cell),
                         " has no time of day; name its column with --time-column");
  }
  WEIR_RETURN_IF_ERROR(keep_to(parts.offset ? Form::kZoned : Form::kLocal,
                               parts.offset && parts.date != DateTime::Date::kYearless, cell));
  whole_step_ = std::min(whole_step_, step_of(parts));
  if (parts.zone != first_date_->zone && !states_offset) {
    return io::bad_input(io::quote(cell),
                         " is in another time zone than the first row; write zones",
                         " as offsets, such as +02:00");
  }
  return absl::Hours(24) * (day - absl::CivilDay(1970)) + parts.clock -
         parts.offset.value_or(absl::ZeroDuration());
}

// A log may pass the new year. How long February was, only the year can tell.
absl::Status TraceTimes::supply_year(DateTime& parts, std::string_view cell) const {
  const DateTime& first = first_date_ ? *first_date_ : parts;
  constexpr auto kYearless = DateTime::Date::kYearless;
  if (parts.date != kYearless && first.date != kYearless) return absl::OkStatus();
  const bool passes_february =
      (parts.month <= 2) != (first.month <= 2) && std::abs(parts.month - first.month) <= 6;
  if (parts.date != first.date || passes_february) {
    return io::bad_input(io::quote(cell), " cannot be placed without a year in every row");
  }
  if (parts.month > 2) --parts.year;
  return absl::OkStatus();
}

absl::Status TraceTimes::settle_order(DateTime& parts, std::string_view cell) {
  const DateOrder so_far = date_orders_.front();
  if (std::ranges::none_of(date_orders_,
                           [&](DateOrder order) { return day_in(parts, order).has_value(); })) {
    return io::bad_input(io::quote(cell), " is no day that exists under ",
                         order_flags(date_orders_));
  }
  std::erase_if(date_orders_, [&](DateOrder order) { return !day_in(parts, order); });
  must_begin_again_ = !first_days_.empty() && date_orders_.front() != so_far;
  if (must_begin_again_) {
    return io::bad_input(io::quote(cell), " shows that the dates are not ", order_name(so_far, ' '),
                         "; give ", order_flags(date_orders_));
  }
  const auto day_of = [&](DateOrder order) {
    return day_in(parts, order).value_or(absl::CivilDay());
  };
  const auto days_passed = [&](DateOrder order) {
    const std::int64_t days = day_of(order) - absl::CivilDay();
    return days - first_days_.try_emplace(order, days).first->second;
  };
  const DateOrder used = date_orders_.front();
  for (const DateOrder other : date_orders_) {
    if (days_passed(other) != days_passed(used)) orders_differ_at_.try_emplace(other, cell);
  }
  const absl::CivilDay day = day_of(used);
  parts.date = DateTime::Date::kFull;
  parts.year = static_cast<int>(day.year());
  parts.month = day.month();
  parts.day = day.day();
  return absl::OkStatus();
}

absl::Status TraceTimes::check_date_order() const {
  for (const auto& [order, cell] : orders_differ_at_) {
    if (std::ranges::count(date_orders_, order) == 0) continue;
    return io::bad_input(io::quote(cell), " may be read in more than one order; give ",
                         order_flags(date_orders_));
  }
  return absl::OkStatus();
}

absl::Status TraceTimes::keep_to(Form form, bool is_instant, std::string_view cell) {
  if (!form_) form_ = form;
  all_are_instants_ = all_are_instants_ && is_instant;
  if (*form_ == form) return absl::OkStatus();
  forms_vary_ = true;
  if (all_are_instants_) return absl::OkStatus();
  const bool lacks_zone = form == Form::kLocal || *form_ == Form::kLocal;
  return io::bad_input(
      io::quote(cell), " is ", kTimeForms[static_cast<std::size_t>(form)],
      ", but the first row has ", kTimeForms[static_cast<std::size_t>(*form_)],
      lacks_zone ? "; to place times without a zone, give --time-zone, as in +02:00" : "");
}

std::string TraceTimes::describe() const {
  if (!format_.time_format.empty()) return "as --time-format says";
  if (forms_vary_) return "in several forms";
  if (form_ == Form::kNumber) return unit_ ? std::string(time_unit_name(*unit_)) : "with units";
  if (form_ == Form::kMinutes) return "minutes and seconds";
  if (form_ == Form::kClock) return "clock times";
  if (first_days_.empty() || date_orders_.size() > 1) return "dates and times";
  return "dates and times, " + order_name(date_orders_.front(), ' ');
}

}  // namespace weir::tool::traces
