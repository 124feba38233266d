// Quantities as people write and read them. Nothing here depends on the locale.
// A parser's error quotes the text and says what is allowed. Only parse_number and parse_integer
// take a negative value, and none takes NaN or an infinity.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace weir::tool::io {

// "-1.5", "2e-3"
absl::StatusOr<double> parse_number(std::string_view text);
// "-12"
absl::StatusOr<std::int64_t> parse_integer(std::string_view text);
// "1000", "1_000", "1e6", "10k", "2.5M"; exact up to 2^64-1.
absl::StatusOr<std::uint64_t> parse_count(std::string_view text);
// "512", "2kB", "1.5 MB" (1,500,000), "1MiB" or "1Mi" (1,048,576). A bare "1M" is refused.
absl::StatusOr<std::uint64_t> parse_bytes(std::string_view text);
// "250ms", "1.5 s", "2min", "1h30m", "7d". Only 0 needs no unit.
absl::StatusOr<std::chrono::nanoseconds> parse_duration(std::string_view text);
// Events a second: "500", "10k/s", "600/min".
absl::StatusOr<double> parse_rate(std::string_view text);
// "0.05" or "5%".
absl::StatusOr<double> parse_fraction(std::string_view text);

enum class Unit {
  kPlain,        // 1,230, or on a page 1.23 M
  kNanoseconds,  // 850 ns, 1.2 ms, 40 s, or on a terminal 2 min 5 s
  kBytes,        // decimal: 1.05 MB
  kShare,        // 0.25 is 25%
  kRatio,        // 2.5×
  kPerSecond,    // 12.5 M/s
};

enum class Notation {
  kTerminal,  // ASCII, with trailing zeros so that columns line up: "2.00 us".
  kPage,      // Signs such as µ and ×, and no trailing zeros: "2 µs".
};

// Stands on a page for a value that is absent or not a number.
inline constexpr std::string_view kNoValue = "–";

// To that many significant digits, but never rounding whole numbers: "0.0123", "12.3", "1,235".
// Every double has a short form, including zero, huge and non-finite ones.
std::string format(double value, Unit unit, Notation notation, int digits = 3);
// 0.111 gives "+11.1%".
std::string format_change(double fraction, Notation notation = Notation::kTerminal);
// To a fixed number of decimals: 0.0508 gives "5.1%".
std::string format_percent(double fraction, int decimals = 1);

// Short names for its usual uses.
inline std::string show(double value, Unit unit, int digits = 3) {
  return format(value, unit, Notation::kPage, digits);
}
inline std::string format_number(double value, int digits = 3) {
  return format(value, Unit::kPlain, Notation::kTerminal, digits);
}
// Where a fixed number of decimals would hide a small share: 0.0000123 gives "0.00123%".
inline std::string format_share(double share) { return format_number(share * 100) + '%'; }
inline std::string format_bytes(std::uint64_t bytes) {
  return format(static_cast<double>(bytes), Unit::kBytes, Notation::kTerminal);
}
inline std::string format_nanoseconds(double nanoseconds) {
  return format(nanoseconds, Unit::kNanoseconds, Notation::kTerminal);
}
inline std::string format_duration(std::chrono::nanoseconds duration) {
  return format_nanoseconds(static_cast<double>(duration.count()));
}
inline std::string format_rate(double per_second) {
  return format(per_second, Unit::kPerSecond, Notation::kTerminal);
}

// Whole numbers read the same in both notations.

// "1,234,567"
std::string format_count(std::uint64_t count);
// "1 case", "2 cases".
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});
// "512 B", "1.50 MiB"
std::string format_binary_bytes(std::uint64_t bytes);
// A configured size, never rounded: "64 MiB", "2 MB" or "1,025 B".
std::string show_exact_bytes(std::uint64_t bytes);

}  // namespace weir::tool::io
