#include <algorithm>
#include <cmath>
#include <initializer_list>

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

constexpr std::string_view kNotApplicable = "n/a";

// Each unit is `step` times the one before.
struct Units {
  double step;
  std::vector<std::string_view> names;
};

const Units& units_of(Unit unit) {
  static const Units times{1000, {" ns", " us", " ms", " s"}};
  static const Units sizes{1000, {" B", " kB", " MB", " GB", " TB", " PB", " EB"}};
  static const Units rates{1000, {"/s", " k/s", " M/s", " G/s"}};
  return unit == Unit::kNanoseconds ? times : unit == Unit::kBytes ? sizes : rates;
}

std::string with_thousands(std::string number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  for (std::size_t end = std::min(number.find('.'), number.size()); end > first + 3;) {
    end -= 3;
    number.insert(end, 1, ',');
  }
  return number;
}

// A value that rounds to zero has no sign.
std::string fixed_point(double value, int decimals) {
  std::string text = absl::StrFormat("%.*f", std::max(decimals, 0), value);
  if (text.starts_with('-') && text.find_first_of("123456789") == std::string::npos)
    text.erase(0, 1);
  return with_thousands(std::move(text));
}

// `size` is finite and not negative.
std::string without_zeros(double size, int digits) {
  if (size >= 1e7 || size < 1e-4) return absl::StrFormat("%.*g", digits, size);
  std::string text = format_number(size, digits);
  if (text.find('.') != std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
  }
  return text;
}

// In the first unit that leaves it below the step, once rounded.
std::string in_units(double value, const Units& units, int digits = 3,
                     std::string (*number)(double, int) = format_number) {
  if (!std::isfinite(value)) return std::string(kNotApplicable);
  const double rounds_up = units.step * (1 - 0.5 * std::pow(10.0, -digits));
  auto name = units.names.begin();
  for (; name + 1 != units.names.end() && std::abs(value) >= rounds_up; ++name) value /= units.step;
  return cat(number(value, digits), *name);
}

std::string show_share(double share, int digits) {
  if (share > 1e300) return "∞";
  const std::string text = without_zeros(share * 100, digits);
  // "100%" is a claim about every message; rounding must not make it.
  return (text == "100" && share < 1 - 1e-12 ? ">99.9" : text) + "%";
}

std::string in_two_units(double small, std::string_view small_name, std::string_view large_name) {
  const double rounded = std::round(small);
  const std::string large = cat(fixed_point(std::floor(rounded / 60), 0), large_name);
  const double rest = std::fmod(rounded, 60);
  return rest == 0 ? large : cat(large, " ", rest, small_name);
}

}  // namespace

std::string format_count(std::uint64_t count) { return with_thousands(std::to_string(count)); }

std::string format_number(double value, int digits) {
  if (!std::isfinite(value)) return std::string(kNotApplicable);
  if (value == 0) return "0";
  // The exponent after rounding, so that 9.996 becomes 10.0.
  std::string scientific = absl::StrFormat("%.*e", digits - 1, value);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  if (exponent < -6 || exponent > 17) return scientific;
  return fixed_point(value, digits - 1 - exponent);
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return cat(bytes, " B");
  return in_units(static_cast<double>(bytes), units_of(Unit::kBytes));
}

std::string format_binary_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return format_count(bytes) + " B";
  return in_units(static_cast<double>(bytes),
                  {1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}});
}

std::string format_nanoseconds(double nanoseconds) {
  const double seconds = nanoseconds / 1e9;
  if (!std::isfinite(seconds) || std::abs(seconds) < 59.95) {
    return in_units(nanoseconds, units_of(Unit::kNanoseconds));
  }
  if (seconds < 0) return cat("-", format_nanoseconds(-nanoseconds));
  return seconds < 3599.5 ? in_two_units(seconds, " s", " min")
                          : in_two_units(seconds / 60, " min", " h");
}

std::string format_duration(std::chrono::nanoseconds duration) {
  return format_nanoseconds(static_cast<double>(duration.count()));
}

std::string format_rate(double per_second) {
  return in_units(per_second, units_of(Unit::kPerSecond));
}

std::string format_percent(double fraction, int decimals) {
  if (!std::isfinite(fraction * 100)) return std::string(kNotApplicable);
  return fixed_point(fraction * 100, decimals) + "%";
}

std::string format_change(double fraction, int decimals) {
  const std::string percent = format_percent(fraction, decimals);
  return percent.starts_with('-') || percent == kNotApplicable ? percent : cat("+", percent);
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return cat("1 ", singular);
  return cat(format_count(count), ' ', plural.empty() ? cat(singular, 's') : std::string(plural));
}

std::string show(double value, Unit unit, int digits) {
  if (std::isnan(value)) return std::string(kNoValue);
  if (value < 0) return "−" + show(-value, unit, digits);
  if (std::isinf(value)) return "∞";
  value = std::abs(value);  // Not -0.
  if (unit == Unit::kShare) return show_share(value, digits);
  if (unit == Unit::kRatio) return without_zeros(value, digits) + "×";
  if (unit != Unit::kPlain) {
    return absl::StrReplaceAll(in_units(value, units_of(unit), digits, without_zeros),
                               {{"u", "µ"}});
  }
  if (value < 999'500 || value >= 1e15) return without_zeros(value, digits);
  return in_units(value / 1e6, {1000, {" M", " G", " T"}}, digits, without_zeros);
}

std::string show_exact_bytes(std::uint64_t bytes) {
  for (const auto& [size, name] : {std::pair{1'000'000'000U, " GB"},
                                   {1U << 30, " GiB"},
                                   {1'000'000U, " MB"},
                                   {1U << 20, " MiB"},
                                   {1'000U, " kB"},
                                   {1U << 10, " KiB"}}) {
    if (bytes >= size && bytes % size == 0) return format_count(bytes / size) + name;
  }
  return format_count(bytes) + " B";
}

std::string show_change(double fraction) {
  return (fraction > 0 ? "+" : "") + show(fraction, Unit::kShare);
}

}  // namespace weir::tool::io
