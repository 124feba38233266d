#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "tools/weir/io/strings.h"
#include "tools/weir/io/units.h"

namespace weir::tool::io {
namespace {

constexpr std::string_view kNoValue = "n/a";

std::string to_text(double value, std::chars_format format, int decimals) {
  std::array<char, 400> buffer{};
  char* const end = buffer.data() + buffer.size();
  return {buffer.data(),
          std::to_chars(buffer.data(), end, value, format, std::clamp(decimals, 0, 40)).ptr};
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
  std::string text = to_text(value, std::chars_format::fixed, decimals);
  if (text.starts_with('-') && text.find_first_of("123456789") == std::string::npos)
    text.erase(0, 1);
  return with_thousands(std::move(text));
}

// In the first unit that leaves it below `step`, once rounded.
std::string in_units(double value, double step, std::initializer_list<std::string_view> units) {
  if (!std::isfinite(value)) return std::string(kNoValue);
  const std::string_view* unit = units.begin();
  for (; unit + 1 != units.end() && std::abs(value) >= step - 0.5; ++unit) value /= step;
  return cat(format_number(value), *unit);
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
  if (!std::isfinite(value)) return std::string(kNoValue);
  if (value == 0) return "0";
  // The exponent after rounding, so that 9.996 becomes 10.0.
  std::string scientific = to_text(value, std::chars_format::scientific, digits - 1);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  if (exponent < -6 || exponent > 17) return scientific;
  return fixed_point(value, digits - 1 - exponent);
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return cat(bytes, " B");
  return in_units(static_cast<double>(bytes), 1000,
                  {" B", " kB", " MB", " GB", " TB", " PB", " EB"});
}

std::string format_binary_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return format_count(bytes) + " B";
  return in_units(static_cast<double>(bytes), 1024,
                  {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"});
}

std::string format_nanoseconds(double nanoseconds) {
  const double seconds = nanoseconds / 1e9;
  if (!std::isfinite(seconds) || std::abs(seconds) < 59.95) {
    return in_units(nanoseconds, 1000, {" ns", " us", " ms", " s"});
  }
  if (seconds < 0) return cat("-", format_nanoseconds(-nanoseconds));
  return seconds < 3599.5 ? in_two_units(seconds, " s", " min")
                          : in_two_units(seconds / 60, " min", " h");
}

std::string format_duration(std::chrono::nanoseconds duration) {
  return format_nanoseconds(static_cast<double>(duration.count()));
}

std::string format_rate(double per_second) {
  return in_units(per_second, 1000, {"/s", " k/s", " M/s", " G/s"});
}

std::string format_percent(double fraction, int decimals) {
  if (!std::isfinite(fraction * 100)) return std::string(kNoValue);
  return fixed_point(fraction * 100, decimals) + "%";
}

std::string format_change(double fraction, int decimals) {
  const std::string percent = format_percent(fraction, decimals);
  return percent.starts_with('-') || percent == kNoValue ? percent : cat("+", percent);
}

}  // namespace weir::tool::io
