// Chooses the columns of a trace by their names, and reads the units that those names carry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/formats/traces/trace_format.h"

namespace weir::tool::traces {

// What the numbers in the columns of times and sizes count.
struct Units {
  std::optional<Duration> time{};
  std::uint64_t bytes = 1;
};

struct TraceColumns {
  std::vector<std::string> names{};
  ByRole<std::optional<std::size_t>> places{};  // The time always has one.
  Units units{};

  [[nodiscard]] const std::string& name_of(Role role) const {
    return names.at(places[role].value_or(0));
  }
};

// Fails, naming the flag to give, where a column is missing or two could be meant. Columns may
// have empty names.
absl::StatusOr<TraceColumns> choose_columns(std::vector<std::string> names,
                                            const TraceFormat& format);

// Whether one of the names is the given one for the role, or a usual one.
bool may_name(const std::vector<std::string>& names, Role role, const TraceFormat& format);

// The place of the name that serves in the role, if any does. Fails where two could.
absl::StatusOr<std::optional<std::size_t>> column_named(const std::vector<std::string>& names,
                                                        Role role, const TraceFormat& format);

// The error for when none does.
absl::Status no_such_column(const std::vector<std::string>& names, Role role,
                            const TraceFormat& format);

// The place of a column that the user gave by its number from 1.
std::optional<std::size_t> column_number(std::string_view given);

Units units_of(std::string_view time_column, std::string_view size_column,
               const TraceFormat& format);

// "time", "bytes", "key".
std::string_view to_string(Role role);

// From "ms" or "milliseconds", and to the latter.
std::optional<Duration> time_unit_named(std::string_view name);
std::string_view time_unit_name(Duration unit);

}  // namespace weir::tool::traces
