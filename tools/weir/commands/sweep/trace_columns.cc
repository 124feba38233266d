#include "tools/weir/commands/sweep/trace_columns.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::sweep {
namespace {

// In lower case and without punctuation, in the order of Role.
constexpr std::array<std::string_view, kRoleCount> kUsualNames{
    "time timestamp ts datetime eventtime arrival arrivaltime epoch epochtime timeepoch unixtime "
    "frametimeepoch timeunix createdat timelocal timeiso8601 asctime",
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
  if (role != Role::kBytes || parts.unit.empty()) return is_among(parts.stem, usual);
  // A length in milliseconds is no size.
  return size_unit_named(parts.unit) &&
         (is_among(parts.stem, usual) || is_among(parts.stem, "message msg payload body"));
}

// A name that the user gave, or else the role's own, comes before the other usual ones. That does
// not hold for the time: beside a "timestamp", "time" is often how long something took.
std::vector<std::size_t> candidates(const std::vector<std::string>& names, Role role,
                                    const TraceFormat& format) {
  const std::string& given = format.columns[role];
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
  for (const std::string& name : names) quoted.push_back(io::quote(name));
  return io::in_words(quoted, most);
}

absl::Status place_column(Role role, const TraceFormat& format, TraceColumns& columns) {
  const std::string& given = format.columns[role];
  const std::string flag = io::cat("--", to_string(role), "-column");
  const bool needed = role == Role::kTime || role == Role::kBytes;
  std::vector<std::size_t> found = candidates(columns.names, role, format);
  if (role == Role::kTime && given.empty() && found.empty()) {
    found = candidates(columns.names, Role::kDate, format);
  }
  if (role == Role::kDate && columns.places[Role::kTime])
    std::erase(found, *columns.places[Role::kTime]);
  if (found.size() == 1) columns.places[role] = found.front();
  if (found.size() > 1) {
    std::vector<std::string> rivals;
    rivals.reserve(found.size());
    for (const std::size_t place : found) rivals.push_back(columns.names[place]);
    return io::bad_input("the columns ", quoted_names(rivals, 6), " could each give the ",
                         to_string(role), "; name one with ", flag);
  }
  if (!found.empty() || (!needed && (given.empty() || given == "none"))) return absl::OkStatus();
  return io::bad_input(given.empty()
                           ? io::cat("no column has a usual name for the ", to_string(role))
                           : "no column is named " + io::quote(given),
                       "; with ", flag, ", name one of ", quoted_names(columns.names, 30));
}

}  // namespace

int header_likeness(const std::vector<std::string>& names, const TraceFormat& format) {
  const auto has = [&](Role role) {
    return !candidates(names, role, format).empty() || !candidates(names, role, {}).empty();
  };
  return (has(Role::kTime) || has(Role::kDate) ? 1 : 0) + (has(Role::kBytes) ? 1 : 0);
}

absl::StatusOr<TraceColumns> choose_columns(std::vector<std::string> names,
                                            const TraceFormat& format) {
  TraceColumns columns{.names = std::move(names)};
  for (std::size_t role = 0; role < kRoleCount; ++role) {
    WEIR_RETURN_IF_ERROR(place_column(static_cast<Role>(role), format, columns));
  }
  if (columns.places[Role::kTime] == columns.places[Role::kBytes]) {
    return io::bad_input(io::quote(columns.name_of(Role::kTime)),
                         " cannot give both the time and the bytes");
  }
  columns.time_unit = format.time_unit
                          ? format.time_unit
                          : time_unit_named(split_name(columns.name_of(Role::kTime)).unit);
  columns.size_unit = size_unit_named(split_name(columns.name_of(Role::kBytes)).unit).value_or(1);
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

}  // namespace weir::tool::sweep
