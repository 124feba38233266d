#include "tools/weir/formats/traces/columns.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/traces/numbers.h"

namespace weir::tool::traces {
namespace {

// In lower case and without punctuation, in the order of Role.
constexpr std::array<std::string_view, kRoles.size()> kUsualNames{
    "time timestamp ts datetime eventtime arrival arrivaltime epoch epochtime timeepoch unixtime "
    "frametimeepoch timeunix createdat timelocal timeiso8601 asctime "
    "realtimetimestamp",
    "date day",
    "bytes size length len bytecount messagesize msgsize payloadsize payloadbytes bodysize "
    "contentlength bodybytessent bytessent framelen",
    "key topic routingkey partitionkey",
    "priority severity level loglevel levelname severitytext",
    "tenant tenantid"};

struct TimeUnit {
  Duration length;
  std::string_view names;  // The one to print comes first.
};
constexpr std::array<TimeUnit, 7> kTimeUnits{{
    {Duration(1), "nanoseconds ns nano nanos nsec"},
    {std::chrono::microseconds(1), "microseconds us µs μs micros usec"},
    {std::chrono::milliseconds(1), "milliseconds ms millis msec"},
    {std::chrono::seconds(1), "seconds s sec secs"},
    {std::chrono::minutes(1), "minutes min"},
    {std::chrono::hours(1), "hours h"},
    {std::chrono::hours(24), "days d"},
}};

bool is_among(std::string_view word, std::string_view words) {
  return !word.empty() &&
         io::cat(' ', words, ' ').find(io::cat(' ', word, ' ')) != std::string::npos;
}

std::optional<std::uint64_t> size_unit_named(std::string_view name) {
  const std::string lower = io::to_lower(name);
  if (is_among(lower, "b byte bytes octets")) return 1;
  if (!is_among(lower, "kb mb gb kib mib gib")) return std::nullopt;
  const std::uint64_t base = lower[1] == 'i' ? 1024 : 1000;
  return lower[0] == 'k' ? base : lower[0] == 'm' ? base * base : base * base * base;
}

struct ColumnName {
  std::string stem;
  std::string unit;
};

// "Size (kB)", "size_kb" and "sizeKb" are all the size, in kB.
ColumnName split_name(std::string_view name) {
  std::size_t cut = name.find_first_of("([");
  std::string_view unit;
  if (cut != std::string_view::npos) {
    unit = io::trim(name.substr(cut + 1, name.find_first_of(")]", cut) - cut - 1));
  } else {
    for (cut = 1; cut < name.size() && unit.empty(); cut += unit.empty() ? 1U : 0U) {
      const bool after_mark =
          std::string_view("_ -./").find(name[cut - 1]) != std::string_view::npos;
      const bool at_capital = name[cut] >= 'A' && name[cut] <= 'Z' && name[cut - 1] >= 'a';
      const std::string_view rest = name.substr(cut);
      const bool is_unit =
          time_unit_named(rest) || size_unit_named(rest) || io::to_lower(rest) == "utc";
      if ((after_mark || at_capital) && is_unit) unit = rest;
    }
  }
  std::string stem = io::to_lower(name.substr(0, cut));
  std::erase_if(stem,
                [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
  return {stem, std::string(unit)};
}

bool is_usual(std::string_view name, Role role) {
  if (name.size() > 100) return false;
  const ColumnName parts = split_name(name);
  const std::string_view usual = kUsualNames[static_cast<std::size_t>(role)];
  if (role == Role::kTime && size_unit_named(parts.unit)) return false;
  if (role != Role::kBytes || parts.unit.empty()) return is_among(parts.stem, usual);
  // A length in milliseconds is no size.
  return size_unit_named(parts.unit) &&
         (is_among(parts.stem, usual) || is_among(parts.stem, "message msg payload body sc"));
}

// A name that the user gave, or else the role's own, comes before the other usual ones. That does
// not hold for the time: beside a "timestamp", "time" is often how long something took.
std::vector<std::size_t> candidates(const std::vector<std::string>& names, Role role,
                                    const TraceFormat& format) {
  const std::string& given = format.columns[role];
  if (given == kNoColumn && role != Role::kTime) return {};
  const std::string wanted = io::to_lower(given.empty() ? to_string(role) : given);
  std::vector<std::size_t> exact, named, usual;
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (!given.empty() && names[place] == given) exact.push_back(place);
    if (io::to_lower(names[place]) == wanted) named.push_back(place);
    if (given.empty() && is_usual(names[place], role)) usual.push_back(place);
  }
  if (!given.empty()) return exact.empty() ? named : exact;
  return named.empty() || role == Role::kTime ? usual : named;
}

std::string quoted_names(const std::vector<std::string>& names, std::size_t most) {
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const std::string& name : names) {
    if (!name.empty()) quoted.push_back(io::quote(name));
  }
  return io::in_words(quoted, most);
}

absl::Status place_column(Role role, const TraceFormat& format, TraceColumns& columns) {
  const std::string& given = format.columns[role];
  std::optional<std::size_t>& place = columns.places[role];
  std::vector<std::string> names = columns.names;
  if (role == Role::kDate) names[columns.places[Role::kTime].value_or(0)].clear();
  WEIR_ASSIGN_OR_RETURN(place, column_named(names, role, format));
  // The time's number found the header, so it cannot be a name in it.
  const std::optional<std::size_t> number = column_number(given);
  if (number && (!place || role == Role::kTime)) {
    place = number;
    if (*number >= names.size()) {
      return io::bad_input("--", to_string(role), "-column: there is no column ", given, ", only ",
                           names.size());
    }
    if (columns.names[*number].empty()) columns.names[*number] = io::cat("column ", given);
  }
  const bool may_lack = role != Role::kTime && (given.empty() || given == kNoColumn);
  return place || may_lack ? absl::OkStatus() : no_such_column(names, role, format);
}

}  // namespace

bool may_name(const std::vector<std::string>& names, Role role, const TraceFormat& format) {
  return !candidates(names, role, format).empty() || !candidates(names, role, {}).empty();
}

absl::StatusOr<std::optional<std::size_t>> column_named(const std::vector<std::string>& names,
                                                        Role role, const TraceFormat& format) {
  std::vector<std::size_t> found = candidates(names, role, format);
  if (role == Role::kTime && format.columns[role].empty() && found.empty()) {
    found = candidates(names, Role::kDate, {});
  }
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional(found.front());
  std::vector<std::string> rivals;
  rivals.reserve(found.size());
  for (const std::size_t place : found) rivals.push_back(names[place]);
  return io::bad_input("the columns ", quoted_names(rivals, 6), " could each give the ",
                       to_string(role), "; name one with --", to_string(role), "-column");
}

absl::Status no_such_column(const std::vector<std::string>& names, Role role,
                            const TraceFormat& format) {
  const std::string& given = format.columns[role];
  const std::string known = quoted_names(names, 30);
  return io::bad_input(given.empty()
                           ? io::cat("no column has a usual name for the ", to_string(role))
                           : "no column is named " + io::quote(given),
                       "; with --", to_string(role), "-column, ",
                       known.empty() ? "give its number from 1" : "name one of " + known);
}

std::optional<std::size_t> column_number(std::string_view given) {
  const std::int64_t number = is_whole_number(given) ? io::parse_integer(given).value_or(0) : 0;
  return number > 0 ? std::optional(static_cast<std::size_t>(number - 1)) : std::nullopt;
}

Units units_of(std::string_view time_column, std::string_view size_column,
               const TraceFormat& format) {
  return {format.time_unit ? format.time_unit : time_unit_named(split_name(time_column).unit),
          size_unit_named(split_name(size_column).unit).value_or(1)};
}

absl::StatusOr<TraceColumns> choose_columns(std::vector<std::string> names,
                                            const TraceFormat& format) {
  TraceColumns columns{.names = std::move(names)};
  for (const Role role : kRoles) WEIR_RETURN_IF_ERROR(place_column(role, format, columns));
  if (columns.places[Role::kTime] == columns.places[Role::kBytes]) {
    return io::bad_input(io::quote(columns.name_of(Role::kTime)),
                         " cannot give both the time and the bytes");
  }
  columns.units = units_of(columns.name_of(Role::kTime), columns.name_of(Role::kBytes), format);
  return columns;
}

std::string_view to_string(Role role) {
  const std::string_view names = kUsualNames[static_cast<std::size_t>(role)];
  return names.substr(0, names.find(' '));
}

std::optional<Duration> time_unit_named(std::string_view name) {
  for (const TimeUnit& unit : kTimeUnits) {
    if (is_among(io::to_lower(name), unit.names)) return unit.length;
  }
  return std::nullopt;
}

std::string_view time_unit_name(Duration unit) {
  const auto* found = std::find_if(kTimeUnits.begin(), kTimeUnits.end() - 1,
                                   [&](const TimeUnit& each) { return each.length == unit; });
  return found->names.substr(0, found->names.find(' '));
}

}  // namespace weir::tool::traces
