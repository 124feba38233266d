#include "tools/weir/commands/history/render.h"

#include <algorithm>
#include <cmath>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/compare/render.h"

namespace weir::tool::history {
namespace {

std::string_view abbreviated(std::string_view commit) {
  constexpr std::size_t kHashLength = 40;
  const bool hash = commit.size() >= kHashLength &&
                    commit.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return hash ? commit.substr(0, 12) : commit;
}

std::size_t benchmarks_in(const Run& run) {
  const auto is_time = [](const auto& each) { return each.metric == results::kRealTime; };
  return static_cast<std::size_t>(std::count_if(run.values.begin(), run.values.end(), is_time) +
                                  std::count_if(run.paired.begin(), run.paired.end(), is_time));
}

struct ShiftInTrend {
  const Trend* trend;
  const Shift* shift;

  std::string_view kind() const { return shift->kind == ShiftKind::kStep ? "step" : "drift"; }
  std::string_view verdict() const {
    if (shift->doubtful) return "inconclusive";
    return shift->worse ? "regressed" : "improved";
  }
  const std::string& from() const { return trend->points[shift->from].commit; }
  const std::string& to() const { return trend->points[shift->to].commit; }
  double loss() const { return std::abs(std::log1p(shift->change)) * (shift->worse ? 1 : -1); }
};

std::vector<ShiftInTrend> shifts_of(const Trends& trends) {
  std::vector<ShiftInTrend> shifts;
  for (const Trend& trend : trends.trends) {
    for (const Shift& shift : trend.shifts) shifts.push_back({&trend, &shift});
  }
  std::stable_sort(shifts.begin(), shifts.end(), [](const ShiftInTrend& a, const ShiftInTrend& b) {
    return a.loss() > b.loss();
  });
  return shifts;
}

}  // namespace

cli::Table table_of_runs(const History& history) {
  cli::Table table({"commit", "date", {"benchmarks", cli::Align::kRight}, "host"});
  for (const Run& run : history.runs) {
    table.add_row({abbreviated(run.commit), run.date, io::cat(benchmarks_in(run)), run.host});
  }
  return table;
}

io::Json json_of_runs(const History& history) {
  io::Json runs = io::Json::array();
  for (const Run& run : history.runs) {
    runs.push_back(io::Json::object({{"commit", run.commit},
                                     {"host", run.host},
                                     {"date", run.date},
                                     {"benchmarks", benchmarks_in(run)}}));
  }
  return io::Json::object({{"runs", runs}, {"warnings", io::Json::array_of(history.warnings)}});
}

cli::Table table_of_shifts(const Trends& trends) {
  constexpr cli::Align kRight = cli::Align::kRight;
  cli::Table table({"benchmark",
                    "metric",
                    {"before", kRight},
                    {"after", kRight},
                    {"change", kRight},
                    "verdict",
                    "kind",
                    "commits",
                    "host"});
  for (const ShiftInTrend& found : shifts_of(trends)) {
    const Trend& trend = *found.trend;
    const Shift& shift = *found.shift;
    table.add_row({trend.name,
                   trend.metric,
                   compare::format_value(trend.metric, shift.before),
                   compare::format_value(trend.metric, shift.after),
                   std::isfinite(shift.change) ? io::format_change(shift.change) : "",
                   {found.verdict(), shift.worse ? cli::Style::kBad : cli::Style::kGood},
                   found.kind(),
                   io::cat(abbreviated(found.from()), "..", abbreviated(found.to())),
                   trend.host + trend.basis});
  }
  return table;
}

io::Json json_of_shifts(const Trends& trends) {
  io::Json changes = io::Json::array();
  for (const ShiftInTrend& found : shifts_of(trends)) {
    changes.push_back(io::Json::object({{"name", found.trend->name},
                                        {"metric", found.trend->metric},
                                        {"host", found.trend->host},
                                        {"kind", found.kind()},
                                        {"paired", found.trend->paired},
                                        {"from", found.from()},
                                        {"to", found.to()},
                                        {"before", found.shift->before},
                                        {"after", found.shift->after},
                                        {"change", found.shift->change},
                                        {"verdict", found.verdict()}}));
  }
  return io::Json::object(
      {{"changes", changes}, {"warnings", io::Json::array_of(trends.warnings)}});
}

}  // namespace weir::tool::history
