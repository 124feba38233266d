#include "tools/weir/report/trends.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/regress/history/shifts.h"
#include "tools/weir/report/benchmarks/metrics.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kMostWorseShifts = 5;
constexpr std::size_t kMostBetterShifts = 2;
constexpr std::size_t kMostMarkedPoints = 30;

using history::ShiftInTrend;

std::string short_commit(const history::Point& point) {
  return brief(history::abbreviated(point.commit, 7));
}

std::string where_it_shifted(const ShiftInTrend& entry) {
  const std::string to = short_commit(entry.trend->points.at(entry.shift->to));
  if (entry.shift->kind == history::ShiftKind::kStep) return "at " + to;
  return io::cat("gradually between ", short_commit(entry.trend->points.at(entry.shift->from)),
                 " and ", to);
}

Highlight shift_finding(const ShiftInTrend& entry, bool name_host) {
  const history::Trend& trend = *entry.trend;
  const history::Shift& shift = *entry.shift;
  const Unit unit = unit_of(trend.metric);
  return {.tone = shift.worse ? Highlight::Tone::kWorse : Highlight::Tone::kBetter,
          .topic = shift.worse ? "Worse" : "Better",
          .text = io::cat("The ", brief(metric_in_words(trend.metric)), " of ", brief(trend.name),
                          shift.after > shift.before ? " rose" : " fell", " from ",
                          io::show(shift.before, unit), " to ", io::show(shift.after, unit), " (",
                          io::format_change(shift.change, Notation::kPage), ") ",
                          where_it_shifted(entry), name_host ? ", on " + brief(trend.host) : "",
                          trend.paired ? ", in paired runs" : "",
                          shift.doubtful ? " that were inconclusive" : "", '.')};
}

Highlight shift_tally(const history::Trends& trends) {
  std::size_t series = 0;
  std::size_t shifted = 0;
  std::size_t longest = 0;
  for (const history::Trend& trend : trends.trends) {
    if (is_emulated(trend)) continue;
    ++series;
    if (!trend.shifts.empty()) ++shifted;
    longest = std::max(longest, trend.points.size());
  }
  if (series == 0)
    return {Highlight::Tone::kCaution, "Empty", "The history holds no measurements."};
  const std::string scope =
      io::cat(io::counted(series, "series", "series"), ", the longest of which spans ",
              io::counted(longest, "commit"), '.');
  return {.topic = "Shifts",
          .text = shifted == 0 ? "No shift was found in " + scope
                               : io::cat("Shifts were found in ", shifted, " of ", scope)};
}

std::vector<Highlight> trend_findings(const history::Trends& trends,
                                      const std::vector<ShiftInTrend>& shifts, bool name_host) {
  std::vector<Highlight> findings{shift_tally(trends)};
  std::size_t worse = 0;
  std::size_t better = 0;
  for (const ShiftInTrend& entry : shifts) {
    if (is_emulated(*entry.trend)) continue;
    if (entry.shift->worse ? ++worse <= kMostWorseShifts : ++better <= kMostBetterShifts) {
      findings.push_back(shift_finding(entry, name_host));
    }
  }
  if (worse > kMostWorseShifts || better > kMostBetterShifts) {
    findings.front().text += io::cat(" Of the shifts, ", worse, " went for the worse and ", better,
                                     " for the better; the largest follow.");
  }
  if (std::any_of(trends.trends.begin(), trends.trends.end(), is_emulated)) {
    findings.push_back(
        {Highlight::Tone::kCaution, "Emulated",
         "Some runs were emulated. They are marked, and no finding is drawn from them."});
  }
  if (!trends.warnings.empty()) {
    findings.push_back({Highlight::Tone::kCaution, "Caution", io::in_words(trends.warnings, 3)});
  }
  return findings;
}

std::vector<Tick> commit_ticks(const std::vector<history::Point>& points) {
  const std::set<std::size_t> places{0, points.size() / 2, points.size() - 1};
  std::vector<Tick> ticks;
  ticks.reserve(places.size());
  for (const std::size_t place : places) {
    ticks.push_back({static_cast<double>(place), short_commit(points.at(place))});
  }
  return ticks;
}

Panel trend_panel(const history::Trend& trend) {
  LinePlot plot{.x = {.title = "commits, oldest first",
                      .kind = Axis::Kind::kFitted,
                      .ticks = commit_ticks(trend.points)},
                .y = {metric_in_words(trend.metric) +
                          (trend.higher_is_better ? ", higher is better" : ", lower is better"),
                      unit_of(trend.metric), Axis::Kind::kFitted}};
  PlotLine line{.name = trend.name, .markers = trend.points.size() <= kMostMarkedPoints};
  for (const history::Point& point : trend.points) {
    line.points.push_back({.x = static_cast<double>(line.points.size()),
                           .y = point.value,
                           .place = short_commit(point)});
  }
  plot.lines.push_back(std::move(line));
  for (const history::Shift& shift : trend.shifts) {
    const bool step = shift.kind == history::ShiftKind::kStep;
    plot.events.push_back(
        {static_cast<double>(shift.to) - (step ? 0.5 : 0),
         (step ? "" : "drift ") + io::format_change(shift.change, Notation::kPage)});
    if (!step) plot.events.push_back({static_cast<double>(shift.from)});
  }
  return {.title = trend.name,
          .subtitle = trend.host + trend.basis,
          .emulated = is_emulated(trend),
          .plot = std::move(plot)};
}

Chart trend_chart(const history::Trends& trends, const std::vector<ShiftInTrend>& shifts) {
  Chart chart{.id = "trends",
              .title = "Trends",
              .caption =
                  "One panel for each metric on each kind of host, those that shifted "
                  "first. The scales do not start at zero.",
              .provenance = io::cat("weir history of ", brief(trends.source), '.')};
  if (!shifts.empty())
    chart.legend.push_back({"a shift, or the ends of a drift", LegendEntry::Mark::kGuide});
  std::set<const history::Trend*> drawn;
  const auto draw = [&](const history::Trend& trend) {
    if (drawn.insert(&trend).second) chart.panels.push_back(trend_panel(trend));
  };
  for (const ShiftInTrend& entry : shifts) draw(*entry.trend);
  for (const history::Trend& trend : trends.trends) draw(trend);
  return chart;
}

Listing series_listing(const history::Trends& trends) {
  Listing listing{.title = "Series",
                  .table = cli::Table({"Benchmark",
                                       "Metric",
                                       {"Commits", kNumeric},
                                       {"First", kNumeric},
                                       {"Latest", kNumeric},
                                       "Latest commit",
                                       "Host"})};
  for (const history::Trend& trend : trends.trends) {
    const Unit unit = unit_of(trend.metric);
    listing.table.add_row({trend.name, trend.metric, io::format_count(trend.points.size()),
                           io::show(trend.points.front().value, unit),
                           io::show(trend.points.back().value, unit),
                           short_commit(trend.points.back()), trend.host + trend.basis});
  }
  return listing;
}

}  // namespace

bool is_emulated(const history::Trend& trend) { return results::is_emulated_kind(trend.host); }

Listing shift_listing(const history::Trends& trends, Notation notation) {
  Listing listing{.title = "Shifts",
                  .table = cli::Table({"benchmark",
                                       "metric",
                                       {"before", kNumeric},
                                       {"after", kNumeric},
                                       {"change", kNumeric},
                                       "verdict",
                                       "kind",
                                       "commits",
                                       "host",
                                       "date"})};
  for (const ShiftInTrend& found : history::worst_first(trends)) {
    const history::Trend& trend = *found.trend;
    const history::Shift& shift = *found.shift;
    const Unit unit = unit_of(trend.metric);
    listing.table.add_row({trend.name,
                           trend.metric,
                           figure_cell(shift.before, unit, notation),
                           figure_cell(shift.after, unit, notation),
                           io::format_change(shift.change, notation),
                           {found.verdict(), shift.worse ? cli::Style::kBad : cli::Style::kGood},
                           found.kind(),
                           io::cat(history::abbreviated(found.from().commit), "..",
                                   history::abbreviated(found.to().commit)),
                           trend.host + trend.basis,
                           found.to().date});
  }
  return listing;
}

Section trend_section(const history::Trends& trends) {
  std::set<std::string_view> hosts;
  for (const history::Trend& trend : trends.trends) hosts.insert(trend.host);
  const std::vector<ShiftInTrend> shifts = history::worst_first(trends);
  Section section{.id = "history",
                  .title = "History: " + brief(trends.source),
                  .summary = io::cat("Results by commit on ",
                                     io::counted(hosts.size(), "kind of host", "kinds of host"),
                                     ". Kinds are never pooled."),
                  .findings = trend_findings(trends, shifts, hosts.size() > 1)};
  section.add(trend_chart(trends, shifts));
  section.add(shift_listing(trends, Notation::kPage));
  section.add(series_listing(trends));
  return section;
}

}  // namespace weir::tool::report
