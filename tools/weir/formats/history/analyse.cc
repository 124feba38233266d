#include "tools/weir/formats/history/analyse.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "bench/stats/change_points.h"
#include "bench/stats/summary.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::history {
namespace {

// What was recorded on one kind of host.
class HostRecord {
 public:
  void add(const Run& run, const compare::Settings& settings) {
    const auto [commit, new_commit] = commit_index_.try_emplace(run.commit, commits_.size());
    if (new_commit) commits_.push_back(&run);
    for (const Value& value : run.values) {
      const auto rename = settings.renames.find(value.name);
      const std::string& name = rename == settings.renames.end() ? value.name : rename->second;
      double& workers = workers_[name];
      if (value.metric == results::kWorkers) workers = value.value;
      if (!settings.direction_of(value.metric)) continue;
      const auto [entry, added] = series_index_.try_emplace({name, value.metric}, series_.size());
      if (added) series_.push_back({name, value.metric, {}});
      series_[entry->second].by_commit[commit->second].push_back(value.value);
    }
  }

  void add_trends(const compare::Settings& settings, std::size_t last,
                  std::vector<Trend>& out) const;

 private:
  struct Series {
    std::string_view name;
    std::string_view metric;
    std::map<std::size_t, std::vector<double>> by_commit;
  };

  std::vector<const Run*> commits_;  // The first run of each.
  std::map<std::string_view, std::size_t> commit_index_;
  std::vector<Series> series_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> series_index_;
  std::map<std::string_view, double> workers_;
};

void find_shifts(Trend& trend, double threshold) {
  // A counter may be 0, which has no logarithm. It then stands far below all the other values.
  constexpr double kZero = 1e-12;
  std::vector<double> logs;
  for (const Point& point : trend.points) logs.push_back(std::log(std::max(point.value, kZero)));
  const auto level = [](double log) { return log > std::log(2 * kZero) ? std::exp(log) : 0; };
  for (const auto& found : bench::stats::find_level_changes(logs, std::log1p(threshold))) {
    const double before = level(found.before);
    const double after = level(found.after);
    trend.shifts.push_back(
        {.kind = found.to == found.from + 1 ? ShiftKind::kStep : ShiftKind::kDrift,
         .from = found.from,
         .to = found.to,
         .before = before,
         .after = after,
         .change = before > 0 ? after / before - 1 : INFINITY,
         .worse = (after > before) != trend.higher_is_better});
  }
}

void HostRecord::add_trends(const compare::Settings& settings, std::size_t last,
                            std::vector<Trend>& out) const {
  for (const Series& series : series_) {
    Trend trend{
        .host = commits_.front()->host,
        .name = std::string(series.name),
        .metric = std::string(series.metric),
        .higher_is_better = settings.direction_of(series.metric) == compare::Better::kHigher};
    std::size_t left = series.by_commit.size();
    for (const auto& [commit, values] : series.by_commit) {
      if (left-- > last) continue;
      trend.points.push_back(
          {commits_[commit]->commit, commits_[commit]->date, bench::stats::median(values)});
    }
    find_shifts(trend, settings.threshold_for(series.name, workers_.at(series.name) > 1));
    out.push_back(std::move(trend));
  }
}

}  // namespace

Trends find_trends(const History& history, const compare::Settings& settings,
                   std::size_t last_commits) {
  std::map<std::string_view, HostRecord> hosts;
  for (const Run& run : history.runs) hosts[run.host].add(run, settings);
  Trends trends{.source = history.source, .warnings = history.warnings};
  for (const auto& [host, record] : hosts) record.add_trends(settings, last_commits, trends.trends);
  return trends;
}

absl::StatusOr<Trends> load_trends(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(const History history, read_history(path));
  WEIR_ASSIGN_OR_RETURN(const compare::Settings settings, compare::read_settings(""));
  return find_trends(history, settings);
}

}  // namespace weir::tool::history
