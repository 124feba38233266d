// Chooses the columns of a trace by their names, and reads the units that those names carry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "tools/weir/commands/sweep/trace_format.h"

namespace weir::tool::sweep {

struct TraceColumns {
  std::vector<std::string> names{};
  ByRole<std::optional<std::size_t>> places{};  // The time and the bytes always have one.
  std::optional<Duration> time_unit{};
  std::uint64_t size_unit = 1;

  [[nodiscard]] const std::string& name_of(Role role) const {
    return names.at(places[role].value_or(0));
  }
};

// How many of the time and the size these names seem to give: 2 for a header.
int header_likeness(const std::vector<std::string>& names, const TraceFormat& format);

// Fails, naming the flag to give, where a column is missing or two could be meant.
absl::StatusOr<TraceColumns> choose_columns(std::vector<std::string> names,
                                            const TraceFormat& format);

// "time", "bytes", "key".
std::string_view to_string(Role role);

// From "ms" or "milliseconds", and to the latter.
std::optional<Duration> time_unit_named(std::string_view name);
std::string_view time_unit_name(Duration unit);

}  // namespace weir::tool::sweep
