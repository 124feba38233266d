// What the user says about a trace. Whatever is left unset is read from the file itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/clock.h"

namespace weir::tool::traces {

// What a column is used for.
enum class Role : std::uint8_t { kTime, kDate, kBytes, kKey, kPriority, kTenant };
inline constexpr std::array kRoles{Role::kTime, Role::kDate,     Role::kBytes,
                                   Role::kKey,  Role::kPriority, Role::kTenant};

template <class T>
struct ByRole {
  T& operator[](Role role) { return values[static_cast<std::size_t>(role)]; }
  const T& operator[](Role role) const { return values[static_cast<std::size_t>(role)]; }

  std::array<T, kRoles.size()> values{};
};

enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst, kYearFirst };
enum class RowOrder : std::uint8_t { kOldestFirst, kNewestFirst, kAny };

inline constexpr std::string_view kNoColumn = "none";

struct TraceFormat {
  std::string pattern{};
  ByRole<std::string> columns{};  // A name, a number from 1, or kNoColumn.
  std::string time_format{};
  std::optional<Duration> time_unit{};
  std::optional<Duration> utc_offset{};  // Of dates and times that state none.
  std::optional<Duration> tick{};
  // Those that dates may be in.
  std::vector<DateOrder> date_orders{DateOrder::kMonthFirst, DateOrder::kDayFirst,
                                     DateOrder::kYearFirst};
  std::optional<RowOrder> row_order{};
  // The priorities from the highest down, or only "smallest-first" or "largest-first".
  std::vector<std::string> priority_order{};
  std::optional<std::uint64_t> size{};       // Of a row that has none.
  std::optional<double> most_untimed{};      // The share of rows that may lack a time.
  std::optional<std::uint64_t> most_rows{};  // Reading stops after these.
};

}  // namespace weir::tool::traces
