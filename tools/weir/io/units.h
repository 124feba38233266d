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

// "1,234,567"
std::string format_count(std::uint64_t count);
// To that many significant digits, but never rounding whole numbers: "0.0123", "12.3", "1,235".
std::string format_number(double value, int digits = 3);
// "512 B", "1.50 MB"
std::string format_bytes(std::uint64_t bytes);
// "512 B", "1.50 MiB"
std::string format_binary_bytes(std::uint64_t bytes);
// "1.80 ns", "12.3 us", "1.50 s", "2 min 5 s", "1 h 30 min"
std::string format_nanoseconds(double nanoseconds);
std::string format_duration(std::chrono::nanoseconds duration);
// "950/s", "12.3 M/s"
std::string format_rate(double per_second);
// 0.0508 gives "5.1%".
std::string format_percent(double fraction, int decimals = 1);
// 0.111 gives "+11.1%".
std::string format_change(double fraction, int decimals = 1);

}  // namespace weir::tool::io
