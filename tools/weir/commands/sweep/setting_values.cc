#include "tools/weir/commands/sweep/setting_values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "weir/options.h"

namespace weir::tool::sweep {
namespace {

constexpr std::size_t kMostLoads = 100;
constexpr std::size_t kMostPhases = 1000;
constexpr double kLowestRate = 1e-6;
constexpr double kHighestRate = 1e9;

absl::Status outside(std::string_view text, std::string_view range) {
  return io::bad_input(io::quote(text), " is out of range; expected ", range);
}

template <class Parse>
absl::StatusOr<std::optional<std::uint64_t>> limit_or_none(std::string_view text, Parse parse) {
  if (io::to_lower(text) == "none") return std::optional<std::uint64_t>();
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t limit, parse(text));
  if (limit > kLargestLimit) return outside(text, "at most 2^63-1, or none");
  return std::optional(limit);
}

absl::StatusOr<std::vector<std::string_view>> list_items(std::string_view text, std::size_t most) {
  std::vector<std::string_view> items = io::split(text, ',');
  if (items.size() > most) return io::bad_input("more than the limit of ", most, " items");
  for (std::string_view& item : items) item = io::trim(item);
  return items;
}

template <class T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

}  // namespace

absl::Status check_decimal_point(std::string_view text) {
  text = io::trim(text);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view unit = io::trim(text.substr(number.size()));
  const std::size_t point = number.find('.');
  const bool may_group = point >= 1 && point <= 3 && number.size() == point + 4 && number[0] != '0';
  if (!may_group || !(unit.empty() || unit[0] == '/' || unit[0] == 'B')) return absl::OkStatus();
  return io::bad_input(io::quote(text),
                       " is ambiguous, as \".\" may mark decimals or thousands; write ",
                       number.substr(0, point), number.substr(point + 1), " or ",
                       io::parse_number(number).value_or(0), number.back() == '0' ? "" : "0");
}

absl::StatusOr<DrainRate> drain_rate_of(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string_view amount = io::trim(text.substr(0, slash));
  if (!amount.ends_with('B')) {
    WEIR_ASSIGN_OR_RETURN(const double messages, positive_rate(text));
    return DrainRate{messages};
  }
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t bytes, io::parse_bytes(amount));
  const auto rate = io::parse_rate(io::cat(bytes, text.substr(std::min(slash, text.size()))));
  if (!rate.ok() || *rate == 0) return outside(text, "a rate above 0, such as 500/s or 1MB/s");
  return DrainRate{*rate, true};
}

absl::StatusOr<std::vector<std::string>> name_list(std::string_view text, std::size_t most) {
  WEIR_ASSIGN_OR_RETURN(const auto items, list_items(text, most));
  if (std::ranges::count(items, "") > 0) return outside(text, "names between the commas");
  return std::vector<std::string>(items.begin(), items.end());
}

absl::StatusOr<std::vector<Share>> share_list(std::string_view text, std::size_t most) {
  WEIR_ASSIGN_OR_RETURN(const auto items, list_items(text, most));
  std::vector<Share> shares;
  std::size_t percentages = 0;
  for (const std::string_view item : items) {
    const std::size_t equals = item.rfind('=');
    Share next{std::string(io::trim(item.substr(0, equals)))};
    if (equals != std::string_view::npos) {
      WEIR_RETURN_IF_ERROR(check_decimal_point(item.substr(equals + 1)));
      WEIR_ASSIGN_OR_RETURN(next.share, io::parse_fraction(item.substr(equals + 1)));
    }
    if (next.name.empty() || next.share == 0 || next.share > 1e12) {
      return outside(item, "a name and a share above 0, as in error=2%");
    }
    if (std::ranges::count(shares, next.name, &Share::name) > 0) {
      return io::bad_input(io::quote(next.name), " is listed twice");
    }
    if (item.ends_with('%')) ++percentages;
    shares.push_back(std::move(next));
  }
  double sum = 0;
  for (const Share& each : shares) sum += each.share;
  if (percentages > 0 && (percentages < shares.size() || std::abs(sum - 1) > 0.015)) {
    return io::bad_input(
        "give each a percentage, so that they add up to 100%, or each a plain weight");
  }
  return shares;
}

absl::StatusOr<std::uint64_t> count_in(std::string_view text, std::uint64_t min,
                                       std::uint64_t max) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t count, io::parse_count(text));
  if (count >= min && count <= max) return count;
  return outside(text, io::cat(io::format_count(min), " to ", io::format_count(max)));
}

absl::StatusOr<double> number_in(std::string_view text, double min, double max) {
  WEIR_ASSIGN_OR_RETURN(const double number, io::parse_number(text));
  if (number >= min && number <= max) return number;
  return outside(text, io::cat(min, " to ", max));
}

absl::StatusOr<std::uint64_t> message_size(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, io::parse_bytes(text));
  if (size > bench::kLargestMessage) return outside(text, "at most 1 TiB");
  return size;
}

absl::StatusOr<std::optional<std::uint64_t>> count_limit(std::string_view text) {
  return limit_or_none(text, io::parse_count);
}

absl::StatusOr<std::optional<std::uint64_t>> byte_limit(std::string_view text) {
  return limit_or_none(text, io::parse_bytes);
}

absl::StatusOr<Duration> moment(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const Duration time, io::parse_duration(text));
  if (time > bench::kLongestRun / 10) return outside(text, "at most 10 years");
  return time;
}

absl::StatusOr<Duration> time_span(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const Duration time, moment(text));
  if (time == Duration::zero()) return outside(text, "more than 0");
  return time;
}

absl::StatusOr<double> positive_rate(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const double rate, io::parse_rate(text));
  if (rate < kLowestRate || rate > kHighestRate) return outside(text, "0.000001/s to 1e9/s");
  return rate;
}

absl::StatusOr<double> share(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const double fraction, io::parse_fraction(text));
  if (fraction == 1 && text.find('%') == std::string_view::npos) {
    return io::bad_input(io::quote(text), " is ambiguous; write 1% or 100%");
  }
  if (fraction > 1) return outside(text, "0 to 1, or 0% to 100%");
  return fraction;
}

absl::StatusOr<bool> yes_or_no(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const std::size_t index, index_among(text, {"yes", "no", "true", "false"}));
  return index % 2 == 0;
}

absl::StatusOr<std::size_t> index_among(std::string_view text,
                                        const std::vector<std::string_view>& names) {
  const auto found = std::find(names.begin(), names.end(), io::to_lower(text));
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  return io::bad_input("unknown value ", io::quote(text), "; ", io::suggest(text, names));
}

absl::StatusOr<bench::Arrivals> arrivals_named(std::string_view text) {
  return one_of<bench::Arrivals>(text, {"constant", "poisson", "bursty"});
}

absl::StatusOr<bench::Phase> parse_phase(std::string_view text) {
  const std::vector<std::string_view> parts = io::split(text, '@');
  if (parts.size() < 2 || parts.size() > 3) {
    return io::bad_input(io::quote(text),
                         " is not a phase; expected DURATION@RATE, as in 2s@500/s");
  }
  bench::Phase phase;
  WEIR_ASSIGN_OR_RETURN(phase.duration, time_span(io::trim(parts[0])));
  WEIR_RETURN_IF_ERROR(check_decimal_point(parts[1]));
  WEIR_ASSIGN_OR_RETURN(phase.rate, io::parse_rate(io::trim(parts[1])));
  if (phase.rate != 0) WEIR_RETURN_IF_ERROR(positive_rate(io::trim(parts[1])).status());
  if (parts.size() == 3) {
    WEIR_ASSIGN_OR_RETURN(phase.arrivals, arrivals_named(io::trim(parts[2])));
  }
  return phase;
}

absl::StatusOr<std::vector<bench::Phase>> phase_list(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const auto items, list_items(text, kMostPhases));
  std::vector<bench::Phase> phases;
  for (const std::string_view item : items) {
    WEIR_ASSIGN_OR_RETURN(phases.emplace_back(), parse_phase(item));
  }
  if (bench::mean_rate(phases) == 0) return io::bad_input("no phase has a rate above 0");
  return phases;
}

absl::StatusOr<std::vector<double>> load_list(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const auto items, list_items(text, kMostLoads));
  std::vector<double> loads;
  for (const std::string_view item : items) {
    WEIR_ASSIGN_OR_RETURN(const double load, number_in(item, 0.001, 1000));
    add_once(loads, load);
  }
  return loads;
}

absl::StatusOr<std::vector<bench::Strategy>> strategy_list(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const auto items, list_items(text, kMostLoads));
  std::vector<bench::Strategy> strategies;
  for (const std::string_view item : items) {
    const std::optional<bench::Strategy> strategy = bench::parse_strategy(item);
    if (!strategy) {
      std::vector<std::string> known;
      for (const bench::Strategy each : bench::all_strategies()) known.push_back(each.name());
      const std::vector<std::string_view> names(known.begin(), known.end());
      return io::bad_input("unknown strategy ", io::quote(item), "; ", io::suggest(item, names));
    }
    add_once(strategies, *strategy);
  }
  return strategies;
}

}  // namespace weir::tool::sweep
