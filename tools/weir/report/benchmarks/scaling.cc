#include <algorithm>
#include <array>
#include <set>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/panel_grid.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

struct RoleLine {
  std::optional<bench::Role> role;  // unset for the subject
  std::string_view name;
  Ink ink;
};

// A line for every contender would be unreadable, so each role is drawn by its best at each step.
constexpr std::array<RoleLine, 5> kRoleLines{{
    {std::nullopt, "", Ink::kBlue},
    {bench::Role::kWeir, "best other queue of weir's", Ink::kGrey},
    {bench::Role::kPeer, "best other queue with limits", Ink::kVermilion},
    {bench::Role::kMutex, "best mutex", Ink::kGreen},
    {bench::Role::kBare, "best queue without limits", Ink::kOrange},
}};

struct Series {
  std::string name{};
  std::string counts{};
  std::map<double, const Case*> steps{};
};

std::vector<Series> series_of(const Suite& suite) {
  std::vector<Series> all_series;
  std::map<std::string, std::size_t> places;
  for (const Case& contest : suite.cases) {
    for (const ScalingPoint& point : scaling_points_of(contest.name)) {
      const auto [place, added] = places.try_emplace(point.series, all_series.size());
      if (added) all_series.push_back({point.series, point.counts});
      all_series[place->second].steps[point.number] = &contest;
    }
  }
  std::erase_if(all_series, [](const Series& series) { return series.steps.size() < 2; });
  return all_series;
}

PlotLine role_line(const Series& series, const RoleLine& role, const std::string& subject) {
  PlotLine line{.name = role.role ? std::string(role.name) : subject, .ink = role.ink};
  for (const auto& [number, contest] : series.steps) {
    const Entry* best = role.role ? contest->fastest_rival(*role.role) : contest->subject();
    if (best == nullptr) continue;
    PlotPoint point{.x = number,
                    .y = 1e9 / best->time,
                    .place = io::cat(number, " (", brief(best->contender), ')')};
    if (best->interval)
      point.interval = Interval{1e9 / best->interval->high, 1e9 / best->interval->low};
    line.points.push_back(std::move(point));
  }
  return line;
}

LinePlot ladder_plot(const Series& series, const std::string& subject) {
  LinePlot plot{.x = {series.counts, Unit::kPlain, Axis::Kind::kLog},
                .y = {"operations a second", Unit::kPerSecond}};
  std::optional<double> last_fitting;
  for (const auto& [number, contest] : series.steps) {
    plot.x.ticks.push_back({number, io::show(number, Unit::kPlain)});
    plot.x.also_covers.push_back(number);
    if (!(contest->entries.front().counter("oversubscribed") > 0)) {
      last_fitting = number;
    } else if (last_fitting && plot.events.empty()) {
      plot.events.push_back({std::sqrt(*last_fitting * number), "CPUs run out"});
    }
  }
  for (const RoleLine& role : kRoleLines) {
    PlotLine line = role_line(series, role, subject);
    if (!line.points.empty()) plot.lines.push_back(std::move(line));
  }
  return plot;
}

}  // namespace

Chart scaling_chart(std::span<const Suite> suites) {
  PanelGrid grid(suites);
  std::set<Ink> inks;
  for (const Suite& suite : suites) {
    for (const Series& series : series_of(suite)) {
      LinePlot plot = ladder_plot(series, brief(suite.subject));
      if (plot.lines.empty()) continue;
      for (const PlotLine& line : plot.lines) inks.insert(line.ink);
      grid.add(
          series.name, suite,
          {.title = series.name, .fold = brief(family_of(series.name)), .plot = std::move(plot)});
    }
  }
  Chart chart{.id = "scaling",
              .title = "Scaling",
              .caption =
                  "The rate of all threads together as N grows. Higher is better. Once the "
                  "CPUs run out, threads take turns, and the scheduler is measured too."};
  for (const RoleLine& role : kRoleLines) {
    if (inks.contains(role.ink)) {
      chart.legend.push_back({role.role ? std::string(role.name) : subject_of(suites),
                              LegendEntry::Mark::kLine, role.ink});
    }
  }
  return std::move(grid).finish(std::move(chart), 3);
}

}  // namespace weir::tool::report
