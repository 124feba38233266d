#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <limits>

#include <absl/numeric/int128.h>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

constexpr std::uint64_t kLargestCount = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kSecondNanoseconds = 1'000'000'000;

// digits x 10^exponent. A double would round counts above 2^53, and make 1.1 kB 1100.0000000000002.
struct Decimal {
  absl::uint128 digits = 0;
  int exponent = 0;
  bool exact = true;
};

bool is_digit_at(std::string_view text, std::size_t index) {
  return index < text.size() && text[index] >= '0' && text[index] <= '9';
}

int take_exponent(std::string_view& text) {
  if (!text.starts_with('e') && !text.starts_with('E')) return 0;
  const bool negative = text.substr(1).starts_with('-');
  const std::size_t first = negative || text.substr(1).starts_with('+') ? 2 : 1;
  if (!is_digit_at(text, first)) return 0;
  int exponent = 0;
  for (text.remove_prefix(first); is_digit_at(text, 0); text.remove_prefix(1)) {
    exponent = std::min(exponent * 10 + (text[0] - '0'), 10'000);
  }
  return negative ? -exponent : exponent;
}

// Removes an unsigned number, and any spaces after it, from the front of `text`.
std::optional<Decimal> take_decimal(std::string_view& text) {
  constexpr std::size_t kLongestNumber = 400;
  if (text.starts_with('+')) text.remove_prefix(1);
  if (text.size() > kLongestNumber || !is_digit_at(text, text.starts_with('.') ? 1 : 0)) return {};
  Decimal number;
  for (bool fraction = false; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '_' && is_digit_at(text, 1)) continue;
    if (text[0] == '.' && !std::exchange(fraction, true)) continue;
    if (!is_digit_at(text, 0)) break;
    // Twenty digits hold any uint64, and still fit when multiplied by a unit.
    if (number.digits < 10'000'000'000'000'000'000U) {
      number.digits = number.digits * 10 + static_cast<unsigned>(text[0] - '0');
    } else {
      ++number.exponent;
      number.exact = number.exact && text[0] == '0';
    }
    if (fraction) --number.exponent;
  }
  number.exponent += take_exponent(text);
  text = trim(text);
  return number;
}

struct Whole {
  std::uint64_t value;
  bool exact;
};

// Rounded to the nearest. None past 2^64-1.
std::optional<Whole> times(const Decimal& number, std::uint64_t unit) {
  absl::uint128 value = number.digits * unit;
  bool exact = number.exact;
  for (int i = 0; i < number.exponent && value <= kLargestCount; ++i) value *= 10;
  for (int i = number.exponent; i < 0; ++i) {
    exact = exact && value % 10 == 0;
    value = (value + (i == -1 ? 5 : 0)) / 10;
  }
  if (value > kLargestCount) return std::nullopt;
  return Whole{static_cast<std::uint64_t>(value), exact};
}

struct Unit {
  std::string_view names;  // Each between spaces.
  std::uint64_t size;
};

std::optional<std::uint64_t> find_unit(std::string_view name, std::initializer_list<Unit> units) {
  if (name.find(' ') != std::string_view::npos) return std::nullopt;
  const std::string padded = cat(" ", name, " ");
  for (const Unit& unit : units) {
    if (unit.names.find(padded) != std::string_view::npos) return unit.size;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> count_unit(std::string_view name) {
  if (name.empty()) return 1;
  return find_unit(name, {{" k K ", 1'000}, {" M ", 1'000'000}, {" G ", 1'000'000'000}});
}

std::optional<std::uint64_t> size_unit(std::string_view name) {
  if (name.empty()) return 1;
  // "Mb" is a megabit; "mb" is only lazy.
  if (name.ends_with('b') && name[0] >= 'A' && name[0] <= 'Z') return std::nullopt;
  return find_unit(to_lower(name), {{" b byte bytes ", 1},
                                    {" kb ", 1'000},
                                    {" mb ", 1'000'000},
                                    {" gb ", 1'000'000'000},
                                    {" tb ", 1'000'000'000'000},
                                    {" kib ki ", std::uint64_t{1} << 10},
                                    {" mib mi ", std::uint64_t{1} << 20},
                                    {" gib gi ", std::uint64_t{1} << 30},
                                    {" tib ti ", std::uint64_t{1} << 40}});
}

std::optional<std::uint64_t> time_unit(std::string_view name) {
  return find_unit(to_lower(name), {{" ns ", 1},
                                    {" us \u00B5s \u03BCs ", 1'000},
                                    {" ms msec ", 1'000'000},
                                    {" s sec secs second seconds ", kSecondNanoseconds},
                                    {" m min mins minute minutes ", 60 * kSecondNanoseconds},
                                    {" h hr hour hours ", 3'600 * kSecondNanoseconds},
                                    {" d day days ", 86'400 * kSecondNanoseconds}});
}

absl::Status not_a(std::string_view text, std::string_view what) {
  if (trim(text).starts_with('-') && !what.starts_with("a number") &&
      !what.starts_with("a whole")) {
    return bad_input(quote(text), " is negative; expected ", what);
  }
  const bool has_comma = text.find(',') != std::string_view::npos;
  return bad_input(quote(text), " is not ", what, has_comma ? "; write it without commas" : "");
}

absl::Status too_large(std::string_view text) { return bad_input(quote(text), " is too large"); }

// A number and a suffix of count_unit's, or none.
std::optional<double> scaled_number(std::string_view text) {
  std::string_view suffix = trim(text);
  const std::optional<Decimal> number = take_decimal(suffix);
  const auto unit = count_unit(suffix);
  if (!number || !unit) return std::nullopt;
  const double digits = static_cast<double>(number->digits * *unit);
  const double power = std::pow(10.0, std::abs(number->exponent));
  const double value = number->exponent < 0 ? digits / power : digits * power;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

absl::StatusOr<double> parse_number(std::string_view text) {
  std::string_view digits = trim(text);
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value);
  if (result.ec == std::errc::result_out_of_range)
    return bad_input(quote(text), " is out of range");
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) {
    return not_a(text, "a number");
  }
  return value;
}

absl::StatusOr<std::int64_t> parse_integer(std::string_view text) {
  std::string_view rest = trim(text);
  const bool negative = rest.starts_with('-') && !rest.starts_with("-+");
  if (negative) rest.remove_prefix(1);
  const std::optional<Decimal> number = take_decimal(rest);
  if (!number || !rest.empty()) return not_a(text, "a whole number");
  const std::optional<Whole> size = times(*number, 1);
  if (!size || size->value > kLargestCount / 2 + (negative ? 1 : 0)) {
    return bad_input(quote(text), " is out of range");
  }
  if (!size->exact) return not_a(text, "a whole number");
  return static_cast<std::int64_t>(negative ? 0 - size->value : size->value);
}

absl::StatusOr<std::uint64_t> parse_count(std::string_view text) {
  constexpr std::string_view kExpected = "a count, such as 500 or 10k";
  std::string_view rest = trim(text);
  const std::optional<Decimal> number = take_decimal(rest);
  const auto unit = count_unit(rest);
  if (!number || !unit) return not_a(text, kExpected);
  const std::optional<Whole> count = times(*number, *unit);
  if (!count) return too_large(text);
  if (!count->exact) return not_a(text, "a whole number");
  return count->value;
}

absl::StatusOr<std::uint64_t> parse_bytes(std::string_view text) {
  std::string_view rest = trim(text);
  const std::optional<Decimal> number = take_decimal(rest);
  const auto unit = size_unit(rest);
  if (number && !unit && rest.size() == 1 && size_unit(cat(rest, "B"))) {
    const char prefix = static_cast<char>(rest[0] & ~0x20);
    return bad_input(quote(text), " is ambiguous; write ", prefix, "B for powers of 1,000 or ",
                     prefix, "iB for powers of 1,024");
  }
  if (!number || !unit) return not_a(text, "a size, such as 512, 64kB or 1.5MiB");
  const std::optional<Whole> size = times(*number, *unit);
  if (!size) return too_large(text);
  if (!size->exact && *unit == 1) return not_a(text, "a whole number of bytes");
  return size->value;
}

absl::StatusOr<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  constexpr std::string_view kExpected = "a time, such as 250ms, 1.5s or 2min";
  std::string_view rest = trim(text);
  std::uint64_t total = 0;
  std::uint64_t previous_unit = kLargestCount;
  do {
    const std::optional<Decimal> number = take_decimal(rest);
    if (!number) return not_a(text, kExpected);
    if (rest.empty() && number->digits == 0) break;
    if (rest.empty()) return bad_input(quote(text), " needs a unit: ns, us, ms, s, min, h or d");
    const std::size_t name_size = std::min(rest.find_first_of("0123456789 "), rest.size());
    const auto unit = time_unit(rest.substr(0, name_size));
    if (!unit || *unit >= previous_unit) return not_a(text, kExpected);
    const std::optional<Whole> part = times(*number, *unit);
    if (!part || part->value > kLargestCount / 2 - total) return too_large(text);
    total += part->value;
    previous_unit = *unit;
    rest = trim(rest.substr(name_size));
  } while (!rest.empty());
  return std::chrono::nanoseconds(static_cast<std::int64_t>(total));
}

absl::StatusOr<double> parse_rate(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<double> events = scaled_number(text.substr(0, slash));
  const auto period = slash == std::string_view::npos ? kSecondNanoseconds
                                                      : time_unit(trim(text.substr(slash + 1)));
  if (!events || !period) return not_a(text, "a rate, such as 500, 10k/s or 600/min");
  const double rate = *events / (static_cast<double>(*period) / 1e9);
  if (!std::isfinite(rate)) return too_large(text);
  return rate;
}

absl::StatusOr<double> parse_fraction(std::string_view text) {
  std::string_view number = trim(text);
  const bool percent = number.ends_with('%');
  if (percent) number.remove_suffix(1);
  const absl::StatusOr<double> value = parse_number(number);
  if (!value.ok() || std::signbit(*value)) return not_a(text, "a fraction, such as 0.05 or 5%");
  return percent ? *value / 100 : *value;
}

}  // namespace weir::tool::io
