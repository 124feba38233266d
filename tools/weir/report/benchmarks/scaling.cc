#include <algorithm>
#include <array>
#include <set>

#include "tools/weir/io/strings.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/panel_grid.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

struct RoleLine {
  bench::Role role;
  std::string_view name;
  Ink ink;
};

// A line for every contender would be unreadable, so each role is drawn by its best at each step.
constexpr std::array<RoleLine, 4> kRoleLines{{
    {bench::Role::kWeir, "weir", Ink::kBlue},
    {bench::Role::kPeer, "best other queue with limits", Ink::kVermilion},
    {bench::Role::kMutex, "best mutex", Ink::kGreen},
    {bench::Role::kBare, "best queue without limits", Ink::kOrange},
}};

struct Ladder {
  std::string name{};
  std::string counts{};
  std::map<double, const Case*> steps{};
};

std::vector<Ladder> ladders_of(const Suite& suite) {
  std::vector<Ladder> ladders;
  std::map<std::string, std::size_t> places;
  for (const Case& contest : suite.cases) {
    for (const Rung& rung : rungs_of(contest.name)) {
      const auto [place, added] = places.try_emplace(rung.ladder, ladders.size());
      if (added) ladders.push_back({rung.ladder, rung.counts});
      ladders[place->second].steps[rung.number] = &contest;
    }
  }
  std::erase_if(ladders, [](const Ladder& ladder) { return ladder.steps.size() < 2; });
  return ladders;
}

PlotLine role_line(const Ladder& ladder, const RoleLine& role) {
  PlotLine line{.name = std::string(role.name), .ink = role.ink};
  for (const auto& [number, contest] : ladder.steps) {
    const Entry* best = contest->fastest(role.role);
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

LinePlot ladder_plot(const Ladder& ladder) {
  LinePlot plot{.x = {ladder.counts, Unit::kPlain, Axis::Kind::kLog},
                .y = {"operations a second", Unit::kPerSecond}};
  std::optional<double> last_fitting;
  for (const auto& [number, contest] : ladder.steps) {
    plot.x.ticks.push_back({number, show(number, Unit::kPlain)});
    plot.x.also_covers.push_back(number);
    if (!(contest->entries.front().counter("oversubscribed") > 0)) {
      last_fitting = number;
    } else if (last_fitting && plot.events.empty()) {
      plot.events.push_back({std::sqrt(*last_fitting * number), "CPUs run out"});
    }
  }
  for (const RoleLine& role : kRoleLines) {
    PlotLine line = role_line(ladder, role);
    if (!line.points.empty()) plot.lines.push_back(std::move(line));
  }
  return plot;
}

}  // namespace

Chart scaling_chart(std::span<const Suite> suites) {
  PanelGrid grid(suites);
  std::set<Ink> inks;
  for (const Suite& suite : suites) {
    for (const Ladder& ladder : ladders_of(suite)) {
      LinePlot plot = ladder_plot(ladder);
      if (plot.lines.empty()) continue;
      for (const PlotLine& line : plot.lines) inks.insert(line.ink);
      grid.add(
          ladder.name, suite,
          {.title = ladder.name, .fold = brief(family_of(ladder.name)), .plot = std::move(plot)});
    }
  }
  Chart chart{.id = "scaling",
              .title = "Scaling",
              .caption =
                  "The rate of all threads together as N grows. Higher is better. Once the "
                  "CPUs run out, threads take turns, and the scheduler is measured too."};
  for (const RoleLine& role : kRoleLines) {
    if (inks.contains(role.ink)) {
      chart.legend.push_back({std::string(role.name), LegendEntry::Mark::kLine, role.ink});
    }
  }
  return std::move(grid).finish(std::move(chart), 3);
}

}  // namespace weir::tool::report
