#include "tools/weir/report/page/quantity.h"

#include <array>
#include <cmath>
#include <span>

#include <absl/strings/str_format.h>

#include "tools/weir/io/strings.h"
#include "tools/weir/io/units.h"

namespace weir::tool::report {
namespace {

struct Multiple {
  double size;
  std::string_view suffix;
};

constexpr std::array<Multiple, 4> kTimes{{{1, " ns"}, {1e3, " µs"}, {1e6, " ms"}, {1e9, " s"}}};
constexpr std::array<Multiple, 5> kSizes{
    {{1, " B"}, {1e3, " kB"}, {1e6, " MB"}, {1e9, " GB"}, {1e12, " TB"}}};
constexpr std::array<Multiple, 4> kRates{{{1, "/s"}, {1e3, " k/s"}, {1e6, " M/s"}, {1e9, " G/s"}}};
constexpr std::array<Multiple, 4> kAmounts{{{1, ""}, {1e6, " M"}, {1e9, " G"}, {1e12, " T"}}};

// `size` is finite and not negative. Trailing zeros go, so that ticks read "2 ms" and "2.5 ms".
std::string significant(double size, int digits) {
  if (size == 0) return "0";
  if (size >= 1e7 || size < 1e-4) return absl::StrFormat("%.*g", digits, size);
  std::string text = io::format_number(size, digits);
  if (text.find('.') != std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
  }
  return text;
}

std::string scaled(double size, std::span<const Multiple> multiples, int digits) {
  // What would round up to 1,000 of one multiple is shown as 1 of the next.
  const double rounds_up = 1 - 0.5 * std::pow(10.0, -digits);
  Multiple best = multiples.front();
  for (const Multiple& multiple : multiples) {
    if (size >= multiple.size * rounds_up) best = multiple;
  }
  return io::cat(significant(size / best.size, digits), best.suffix);
}

std::string percentage(double share, int digits) {
  if (share > 1e300) return "∞";
  const std::string text = significant(share * 100, digits);
  // "100%" is a claim about every message; rounding must not make it.
  return (text == "100" && share < 1 - 1e-12 ? ">99.9" : text) + "%";
}

}  // namespace

std::string show(double value, Unit unit, int digits) {
  if (std::isnan(value)) return std::string(kNoValue);
  if (value < 0) return "−" + show(-value, unit, digits);
  if (std::isinf(value)) return "∞";
  switch (unit) {
    case Unit::kNanoseconds:
      return scaled(value, kTimes, digits);
    case Unit::kBytes:
      return scaled(value, kSizes, digits);
    case Unit::kPerSecond:
      return scaled(value, kRates, digits);
    case Unit::kShare:
      return percentage(value, digits);
    case Unit::kRatio:
      return significant(value, digits) + "×";
    case Unit::kPlain:
      break;
  }
  return value >= 1e15 ? significant(value, digits) : scaled(value, kAmounts, digits);
}

std::string show_exact_bytes(std::uint64_t bytes) {
  constexpr std::array<Multiple, 6> kExact{{{1e9, " GB"},
                                            {1 << 30, " GiB"},
                                            {1e6, " MB"},
                                            {1 << 20, " MiB"},
                                            {1e3, " kB"},
                                            {1 << 10, " KiB"}}};
  for (const Multiple& multiple : kExact) {
    const auto size = static_cast<std::uint64_t>(multiple.size);
    if (bytes >= size && bytes % size == 0) {
      return io::format_count(bytes / size) + std::string(multiple.suffix);
    }
  }
  return io::format_count(bytes) + " B";
}

std::string show_change(double fraction) {
  return (fraction > 0 ? "+" : "") + show(fraction, Unit::kShare);
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  const std::string number = io::format_count(count) + " ";
  if (count == 1) return number + std::string(singular);
  return number + (plural.empty() ? std::string(singular) + "s" : std::string(plural));
}

}  // namespace weir::tool::report
