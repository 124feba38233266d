#include <algorithm>
#include <cmath>
#include <initializer_list>

#include <absl/strings/str_format.h>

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

// From here on, a `size` is finite and not negative.
std::string significant(double size, Notation notation, int digits) {
  const bool page = notation == Notation::kPage;
  if (size == 0) return "0";
  if (page && (size >= 1e7 || size < 1e-4)) return absl::StrFormat("%.*g", digits, size);
  // The exponent after rounding, so that 9.996 becomes 10.0.
  std::string scientific = absl::StrFormat("%.*e", digits - 1, size);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  if (exponent < -6 || exponent > 17) return scientific;
  std::string text = fixed_point(size, digits - 1 - exponent);
  if (page && text.find('.') != std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
  }
  return text;
}

// In the first unit that leaves it below the step, once rounded.
std::string in_units(double size, const Units& units, Notation notation, int digits) {
  const double rounds_up = units.step * (1 - 0.5 * std::pow(10.0, -digits));
  auto name = units.names.begin();
  for (; name + 1 != units.names.end() && size >= rounds_up; ++name) size /= units.step;
  const bool micro = notation == Notation::kPage && *name == " us";
  return cat(significant(size, notation, digits), micro ? " µs" : *name);
}

std::string share_on_page(double share, int digits) {
  if (share > 1e300) return "∞";
  const std::string text = significant(share * 100, Notation::kPage, digits);
  // "100%" is a claim about every message; rounding must not make it.
  return (text == "100" && share < 1 - 1e-12 ? ">99.9" : text) + "%";
}

std::string in_two_units(double small, std::string_view small_name, std::string_view large_name) {
  const double rounded = std::round(small);
  const std::string large = cat(fixed_point(std::floor(rounded / 60), 0), large_name);
  const double rest = std::fmod(rounded, 60);
  return rest == 0 ? large : cat(large, " ", rest, small_name);
}

std::string format_size(double size, Unit unit, Notation notation, int digits) {
  const bool page = notation == Notation::kPage;
  if (unit == Unit::kShare) return share_on_page(size, digits);
  if (unit == Unit::kRatio) return significant(size, notation, digits) + (page ? "×" : "x");
  if (unit == Unit::kPlain) {
    if (!page || size < 999'500 || size >= 1e15) return significant(size, notation, digits);
    return in_units(size / 1e6, {1000, {" M", " G", " T"}}, notation, digits);
  }
  if (!page && unit == Unit::kBytes && size < 1000) return fixed_point(size, 0) + " B";
  if (const double seconds = size / 1e9; !page && unit == Unit::kNanoseconds && seconds >= 59.95) {
    return seconds < 3599.5 ? in_two_units(seconds, " s", " min")
                            : in_two_units(seconds / 60, " min", " h");
  }
  return in_units(size, units_of(unit), notation, digits);
}

}  // namespace

std::string format(double value, Unit unit, Notation notation, int digits) {
  const bool page = notation == Notation::kPage;
  if (!page && unit == Unit::kShare) return format_percent(value);
  if (!page && !std::isfinite(value)) return std::string(kNotApplicable);
  if (std::isnan(value)) return std::string(kNoValue);
  const char* const minus = page ? "−" : "-";
  return cat(value < 0 ? minus : "",
             std::isinf(value) ? "∞" : format_size(std::abs(value), unit, notation, digits));
}

std::string format_change(double fraction, Notation notation) {
  const std::string text = format(fraction, Unit::kShare, notation);
  const bool plus =
      notation == Notation::kPage ? fraction > 0 : !text.starts_with('-') && text != kNotApplicable;
  return cat(plus ? "+" : "", text);
}

std::string format_percent(double fraction, int decimals) {
  if (!std::isfinite(fraction * 100)) return std::string(kNotApplicable);
  return fixed_point(fraction * 100, decimals) + "%";
}

std::string format_count(std::uint64_t count) { return with_thousands(std::to_string(count)); }

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return cat("1 ", singular);
  return cat(format_count(count), ' ', plural.empty() ? cat(singular, 's') : std::string(plural));
}

std::string format_binary_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return format_count(bytes) + " B";
  return in_units(static_cast<double>(bytes),
                  {1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}},
                  Notation::kTerminal, 3);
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

}  // namespace weir::tool::io
