// What a push costs the subject under each overflow strategy.
#include <array>
#include <set>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/answer.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

// Each strategy's cases, with Np for the producers.
struct StrategyCases {
  std::string_view strategy;
  std::string_view with_room;
  std::string_view when_full;  // empty where the push waits for a consumer
};

constexpr std::array<StrategyCases, 5> kStrategyCases{{
    {"reject", "enqueue/reject/Np/8B", "refuse/reject/Np/8B"},
    {"drop-incoming", "enqueue/drop-incoming/Np/8B", "refuse/drop-incoming/Np/8B"},
    {"drop-oldest", "enqueue/drop-oldest/Np/8B", "evict/drop-oldest/Np/8B"},
    {"block", "enqueue/block/Np/8B", ""},
    {"grow", "enqueue/grow/Np/8B/within-limits", "enqueue/grow/Np/8B"},
}};

// By series and then by producers. Threads that take turns on a CPU are not contention.
std::map<std::string, std::map<double, double>, std::less<>> costs_in(const Suite& suite) {
  std::map<std::string, std::map<double, double>, std::less<>> costs;
  for (const Case& contest : suite.cases) {
    const Entry* const row = contest.subject();
    if (row == nullptr || row->counter("oversubscribed") > 0) continue;
    // A row's time is for all of its threads together.
    for (const ScalingPoint& point : scaling_points_of(contest.name)) {
      costs[point.series][point.number] = row->time * point.number;
    }
  }
  return costs;
}

}  // namespace

Listing push_cost_listing(const Suite& suite, Notation notation) {
  auto costs = costs_in(suite);
  // The counts for which both a push with room and one into a full queue were measured.
  std::set<double> with_room;
  std::set<double> counts;
  for (const StrategyCases& each : kStrategyCases) {
    for (const auto& [count, cost] : costs[std::string(each.with_room)]) with_room.insert(count);
  }
  for (const StrategyCases& each : kStrategyCases) {
    for (const auto& [count, cost] : costs[std::string(each.when_full)]) {
      if (with_room.contains(count)) counts.insert(count);
    }
  }
  std::vector<cli::Column> columns{"Strategy"};
  for (const char* state : {"With room", "Full"}) {
    for (const double count : counts) columns.emplace_back(io::cat(state, ", ", count), kNumeric);
  }
  Listing listing{.title = io::cat("What a push into ", headlines_of(suite).back().name,
                                   " costs its thread, flat out, by the number of producers"),
                  .table = cli::Table(std::move(columns)),
                  .folded = false};
  if (suite.emulated) return listing;
  for (const StrategyCases& each : kStrategyCases) {
    std::vector<cli::Cell> row{each.strategy};
    bool measured = false;
    for (const std::string_view series : {each.with_room, each.when_full}) {
      const std::map<double, double>& known = costs[std::string(series)];
      for (const double count : counts) {
        measured = measured || known.contains(count);
        row.emplace_back(series.empty() ? "waits"
                                        : figure_cell(known.contains(count) ? known.at(count) : NAN,
                                                      Unit::kNanoseconds, notation));
      }
    }
    if (measured) listing.table.add_row(std::move(row));
  }
  return listing;
}

}  // namespace weir::tool::report
