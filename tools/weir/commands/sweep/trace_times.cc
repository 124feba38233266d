#include "tools/weir/commands/sweep/trace_times.h"

#include <array>
#include <cmath>
#include <utility>

#include <absl/time/civil_time.h>
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::sweep {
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
  return io::bad_input(io::quote(cell),
                       " is neither a number (12.5) nor a date and time (2024-03-01 12:00:00.5)");
}

}  // namespace

TraceTimes::TraceTimes(const TraceFormat& format, const TraceColumns& columns)
    : stated_unit_(columns.time_unit),
      unit_(columns.time_unit),
      date_order_(format.date_order),
      row_order_(format.row_order),
      has_date_column_(columns.places[Role::kDate].has_value()) {}

absl::StatusOr<absl::Duration> TraceTimes::read(std::string_view time, std::string_view date,
                                                TraceNumbers& numbers) {
  WEIR_RETURN_IF_ERROR(check_cell_length(time));
  const bool may_be_number = time.find_first_of(":/") == std::string_view::npos;
  const bool is_plain = time.find_first_not_of("0123456789.") == std::string_view::npos &&
                        time.find('.') == time.rfind('.') &&
                        (stated_unit_ || !is_compact_date(time));
  std::optional<DateTime> parts = is_plain ? std::nullopt : parse_date_time(time);
  if (!parts && !may_be_number) return not_a_time(time);
  const bool lacks_date = !parts || parts->date == DateTime::Date::kNone;
  if (!has_date_column_ || !lacks_date) {
    if (!parts) return read_number(time, numbers);
    return lacks_date ? read_clock(*parts, time) : read_date(*std::move(parts), time);
  }

  absl::Duration clock;
  if (!parts) {
    WEIR_ASSIGN_OR_RETURN(clock, read_number(time, numbers));
    if (clock >= absl::Seconds(kEarliestEpoch)) return clock;  // It holds the date itself.
    return io::bad_input(io::quote(time), " is a number beside a date column; write it as a clock",
                         " time, or give --date-column none if it does not restart each day");
  }
  const std::optional<DateTime> day = parse_date_time(date);
  if (!day || day->date == DateTime::Date::kNone || day->clock != absl::ZeroDuration()) {
    return io::bad_input(io::quote(date),
                         " in the date column is not a date; to ignore that column,",
                         " give --date-column none");
  }
  if (parts->clock_fields == 2 && parts->has_fraction) return not_a_time(io::cat(date, ' ', time));
  parts->date = day->date;
  parts->year = day->year;
  parts->month = day->month;
  parts->day = day->day;
  return read_date(*std::move(parts), io::cat(date, ' ', time));
}

absl::StatusOr<absl::Duration> TraceTimes::read_number(std::string_view cell,
                                                       TraceNumbers& numbers) {
  if (ends_in_unit(cell)) {
    const auto duration = io::parse_duration(cell);
    if (!duration.ok()) return not_a_time(cell);
    WEIR_RETURN_IF_ERROR(keep_to(Form::kNumber, cell));
    return absl::FromChrono(*duration);
  }
  WEIR_ASSIGN_OR_RETURN(const std::string number, numbers.time(cell));
  const absl::StatusOr<double> value = io::parse_number(number);
  if (!value.ok() || std::abs(*value) > 9e18) return not_a_time(cell);
  const bool is_first = !form_;
  WEIR_RETURN_IF_ERROR(keep_to(Form::kNumber, cell));
  if (stated_unit_) return exact_time(number, *value, *stated_unit_);

  const std::optional<Duration> unit = unit_by_magnitude(*value);
  if (!unit || unit_.value_or(*unit) != *unit) {
    return io::bad_input(io::quote(cell),
                         unit ? " seems to be in another unit than the first row"
                              : " is too large for seconds, and is no recent time since 1970",
                         "; give --time-unit s, ms, us or ns");
  }
  if (is_first && *value > 40'000 && *value < 50'000) {
    return io::bad_input(io::quote(cell), " may be seconds, or a spreadsheet's count of days;",
                         " give --time-unit s or --time-unit d");
  }
  unit_ = unit;
  return exact_time(number, *value, *unit);
}

// A clock goes round, so a step back may be a step into the next day.
absl::StatusOr<absl::Duration> TraceTimes::read_clock(const DateTime& parts,
                                                      std::string_view cell) {
  const bool in_minutes = parts.clock_fields == 2 && stated_unit_ != std::chrono::minutes(1);
  if (in_minutes && !parts.has_fraction && !form_ && stated_unit_ != std::chrono::seconds(1)) {
    return io::bad_input(io::quote(cell), " may end in minutes or in seconds; give --time-unit min",
                         " or --time-unit s");
  }
  WEIR_RETURN_IF_ERROR(keep_to(in_minutes ? Form::kMinutes : Form::kClock, cell));
  const absl::Duration clock =
      (parts.clock - parts.offset.value_or(absl::ZeroDuration())) / (in_minutes ? 60 : 1);
  const absl::Duration round = absl::Hours(in_minutes ? 1 : 24);
  const double step = absl::FDivDuration(clock - last_clock_.value_or(clock), round);
  last_clock_ = clock;
  constexpr double kNear = 1.0 / 24;
  if (row_order_ == RowOrder::kAny) return clock;
  if (!row_order_ && step < -0.25 && step > -0.75) {
    return io::bad_input(io::quote(cell), " may be in the next ", in_minutes ? "hour" : "day",
                         " or out of order; give --row-order oldest-first, newest-first or any");
  }
  const double most_back = !row_order_                            ? 0.75
                           : row_order_ == RowOrder::kOldestFirst ? kNear
                                                                  : 1 - kNear;
  const double most_forward = row_order_ == RowOrder::kNewestFirst ? kNear : 1 - kNear;
  if (step <= -most_back) wrapped_ += round;
  if (step > most_forward) wrapped_ -= round;
  return clock + wrapped_;
}

absl::StatusOr<absl::Duration> TraceTimes::read_date(DateTime parts, std::string_view cell) {
  if (parts.date == DateTime::Date::kEitherOrder) WEIR_RETURN_IF_ERROR(settle_order(parts, cell));
  const absl::CivilDay day(parts.year, parts.month, parts.day);
  if (day.month() != parts.month || day.day() != parts.day || parts.clock > absl::Hours(24)) {
    return io::bad_input(io::quote(cell), " is no day or time that exists");
  }
  if (parts.clock_fields == 0) {
    return io::bad_input(io::quote(cell),
                         " has no time of day; name its column with --time-column");
  }
  WEIR_RETURN_IF_ERROR(keep_to(parts.offset ? Form::kZoned : Form::kLocal, cell));
  if (!first_date_) first_date_ = parts;
  if (!parts.offset && parts.zone != first_date_->zone) {
    return io::bad_input(io::quote(cell),
                         " is in another time zone than the first row; write zones",
                         " as offsets, such as +02:00");
  }
  const bool lacks_year =
      parts.date == DateTime::Date::kYearless || first_date_->date == DateTime::Date::kYearless;
  if (lacks_year &&
      (parts.date != first_date_->date || (parts.month <= 2) != (first_date_->month <= 2))) {
    return io::bad_input(io::quote(cell), " cannot be placed without a year in every row");
  }
  return absl::Hours(24) * (day - absl::CivilDay(1970)) + parts.clock -
         parts.offset.value_or(absl::ZeroDuration());
}

absl::Status TraceTimes::settle_order(DateTime& parts, std::string_view cell) {
  if (!date_order_ && (parts.month > 12) != (parts.day > 12)) {
    date_order_ = parts.month > 12 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    turned_out_day_first_ = swap_days_ && date_order_ == DateOrder::kDayFirst;
    if (turned_out_day_first_) {
      return io::bad_input(io::quote(cell), " has the day first; give --date-order day-first");
    }
  }
  if (date_order_ == DateOrder::kDayFirst) std::swap(parts.month, parts.day);
  if (date_order_) return absl::OkStatus();
  const std::int64_t days = absl::CivilDay(parts.year, parts.day, parts.month) -
                            absl::CivilDay(parts.year, parts.month, parts.day);
  if (!swap_days_) swap_days_ = days;
  if (days != *swap_days_ && order_matters_at_.empty()) order_matters_at_ = cell;
  return absl::OkStatus();
}

absl::Status TraceTimes::check_date_order() const {
  if (date_order_ || order_matters_at_.empty()) return absl::OkStatus();
  return io::bad_input(io::quote(order_matters_at_), " may have the day or the month first; give",
                       " --date-order day-first or --date-order month-first");
}

absl::Status TraceTimes::keep_to(Form form, std::string_view cell) {
  if (!form_) form_ = form;
  if (*form_ == form) return absl::OkStatus();
  return io::bad_input(io::quote(cell), " is ", kTimeForms[static_cast<std::size_t>(form)],
                       ", but the first row has ", kTimeForms[static_cast<std::size_t>(*form_)]);
}

std::string TraceTimes::describe() const {
  if (form_ == Form::kNumber) return unit_ ? std::string(time_unit_name(*unit_)) : "with units";
  if (form_ == Form::kMinutes) return "minutes and seconds";
  if (form_ == Form::kClock) return "clock times";
  if (!date_order_) return "dates and times";
  return io::cat("dates and times, ", date_order_ == DateOrder::kDayFirst ? "day" : "month",
                 " first");
}

}  // namespace weir::tool::sweep
