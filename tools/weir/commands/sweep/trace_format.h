// What the user says about a trace. Whatever is left unset is read from the file itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "weir/clock.h"

namespace weir::tool::sweep {

// What a column is used for.
enum class Role : std::uint8_t { kTime, kDate, kBytes, kKey, kPriority, kTenant };
inline constexpr std::size_t kRoleCount = 6;

template <class T>
struct ByRole {
  T& operator[](Role role) { return values[static_cast<std::size_t>(role)]; }
  const T& operator[](Role role) const { return values[static_cast<std::size_t>(role)]; }

  std::array<T, kRoleCount> values{};
};

enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst };
enum class RowOrder : std::uint8_t { kOldestFirst, kNewestFirst, kAny };

struct TraceFormat {
  ByRole<std::string> columns{};  // A name, or "none" to use no column.
  std::optional<Duration> time_unit{};
  std::optional<DateOrder> date_order{};
  std::optional<RowOrder> row_order{};
  std::optional<std::uint64_t> most_rows{};  // Reading stops after these.
};

}  // namespace weir::tool::sweep
