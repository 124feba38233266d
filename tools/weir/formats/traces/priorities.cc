#include "tools/weir/formats/traces/priorities.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/traces/flow_names.h"

namespace weir::tool::traces {
namespace {

using Ranks = std::map<std::string, std::int64_t>;

// From the lowest up. A word that ends in * stands for any that begins so.
constexpr std::array<std::string_view, 9> kLevels{"trace* verbose* lowest finer finest trc vrb t v",
                                                  "debug* low fine config dbg d d1 d2 d3 d4 d5",
                                                  "info* inf normal medium default i",
                                                  "notice* n",
                                                  "warn* high wrn w",
                                                  "err* severe* highest e",
                                                  "crit* crt c",
                                                  "fatal* alert* ftl f a",
                                                  "emerg* panic"};
constexpr std::int64_t kInfoLevel = 2;

std::optional<std::int64_t> level_of(std::string_view priority) {
  const std::string name = io::to_lower(priority);
  for (std::size_t level = 0; level < kLevels.size(); ++level) {
    for (const std::string_view word : io::split(kLevels[level], ' ')) {
      if (word.ends_with('*') ? name.starts_with(word.substr(0, word.size() - 1)) : name == word) {
        return static_cast<std::int64_t>(level) - kInfoLevel;
      }
    }
  }
  return std::nullopt;
}

// False if one is no number. Each number is its own rank.
bool rank_as_numbers(Ranks& ranks) {
  for (auto& [name, rank] : ranks) {
    const absl::StatusOr<std::int64_t> number = io::parse_integer(name);
    if (!number.ok() || *number < INT32_MIN || *number > INT32_MAX) return false;
    rank = *number;
  }
  return true;
}

void turn_over(Ranks& ranks) {
  std::int64_t most = 0;
  for (const auto& [name, rank] : ranks) most = std::max(most, rank);
  for (auto& [name, rank] : ranks) rank = most - rank;
}

bool rank_as_usual(Ranks& ranks, std::string_view column, bool in_json) {
  if (!rank_as_numbers(ranks)) {
    for (auto& [name, rank] : ranks) rank = level_of(name).value_or(0);
    return std::ranges::all_of(ranks,
                               [](const auto& each) { return level_of(each.first).has_value(); });
  }
  const auto all_in = [&](std::int64_t least, std::int64_t most, std::int64_t step) {
    return std::ranges::all_of(ranks, [&](const auto& each) {
      return each.second >= least && each.second <= most && each.second % step == 0;
    });
  };
  const auto column_has = [name = io::to_lower(column)](std::string_view word) {
    return name.find(word) != std::string::npos;
  };
  const bool is_journal = in_json && column == "PRIORITY";
  if ((is_journal || column_has("syslog")) && all_in(0, 7, 1)) {
    turn_over(ranks);
    return true;
  }
  // The levels of Python, Pino and Bunyan, and OpenTelemetry's severity number.
  return (column_has("level") && all_in(10, 60, 10)) ||
         (column_has("severity") && column_has("number"));
}

absl::Status rank_as_told(Ranks& ranks, const std::vector<std::string>& order) {
  const bool smallest_first = order == std::vector<std::string>{"smallest-first"};
  if (smallest_first || order == std::vector<std::string>{"largest-first"}) {
    if (!rank_as_numbers(ranks)) {
      return io::bad_input("--priority-order: not all priorities are numbers; list them from the ",
                           "highest down, as in error,warning,info");
    }
    if (smallest_first) turn_over(ranks);
    return absl::OkStatus();
  }
  for (auto& [name, rank] : ranks) {
    const auto listed = std::ranges::find(order, io::to_lower(name), io::to_lower);
    if (listed == order.end()) {
      return io::bad_input("--priority-order: the trace also has the priority ", io::quote(name),
                           "; list them all, or for numbers give smallest-first or largest-first");
    }
    rank = order.end() - listed - 1;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Ranking> rank_priorities(std::span<bench::Flow> flows,
                                        const std::vector<std::string>& order,
                                        std::string_view column, bool in_json) {
  Ranks ranks;
  for (const bench::Flow& flow : flows) ranks[flow.priority] = 0;
  for (const std::string_view unranked : {std::string_view(), kNoName, kOtherNames}) {
    ranks.erase(std::string(unranked));
  }
  Ranking ranking;
  if (order.empty()) {
    ranking.is_known = rank_as_usual(ranks, column, in_json) || ranks.size() < 2;
  } else {
    WEIR_RETURN_IF_ERROR(rank_as_told(ranks, order));
  }
  for (bench::Flow& flow : flows) {
    if (const auto ranked = ranks.find(flow.priority); ranked != ranks.end()) {
      flow.rank = ranked->second;
    }
  }
  if (ranks.size() < 2) return ranking;
  for (const auto& [name, rank] : ranks) ranking.priorities.push_back(name);
  std::ranges::stable_sort(ranking.priorities, std::greater<>(),
                           [&](const std::string& name) { return ranks[name]; });
  return ranking;
}

}  // namespace weir::tool::traces
