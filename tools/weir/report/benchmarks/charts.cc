#include <algorithm>
#include <set>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/panel_grid.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kRowsInPanel = 20;
constexpr double kWidestLinearRange = 100;  // beyond it, the shortest bars would vanish

// Rows gathered under titles, in order of first appearance.
class RowGroups {
 public:
  void add(std::string_view title, PlotRow row) {
    const auto [place, added] = places_.try_emplace(std::string(title), groups_.size());
    if (added) groups_.emplace_back(title, std::vector<PlotRow>());
    groups_[place->second].second.push_back(std::move(row));
  }

  // One panel for each title, or several where the rows are many.
  std::vector<Panel> panels(const RowPlot& empty_plot) const {
    std::vector<Panel> panels;
    for (const auto& [title, rows] : groups_) {
      const std::size_t parts = (rows.size() + kRowsInPanel - 1) / kRowsInPanel;
      for (std::size_t part = 0; part < parts; ++part) {
        const std::size_t first = rows.size() * part / parts;
        const auto share = std::span(rows).subspan(first, rows.size() * (part + 1) / parts - first);
        RowPlot plot = empty_plot;
        plot.rows.assign(share.begin(), share.end());
        panels.push_back(
            {.title = parts == 1 ? title : io::cat(title, " (", part + 1, " of ", parts, ')'),
             .plot = std::move(plot)});
      }
    }
    return panels;
  }

 private:
  std::map<std::string, std::size_t> places_;
  std::vector<std::pair<std::string, std::vector<PlotRow>>> groups_;
};

Ink ink_of(const Entry& entry) {
  if (entry.is_subject) return Ink::kBlue;
  const bench::Role role = entry.guarantees.role;
  return role == bench::Role::kWeir || bench::is_peer(role) ? Ink::kGrey : Ink::kOutline;
}

PlotRow contender_row(const Entry& entry) {
  const std::string& lacks = entry.guarantees.lacks;
  return {.label = entry.contender,
          .ink = ink_of(entry),
          .strong = entry.is_subject,
          .remark = lacks.empty() ? "" : "Lacks: " + lacks};
}

std::vector<LegendEntry> role_legend(const std::string& subject, LegendEntry::Mark mark) {
  return {{subject, mark, Ink::kBlue},
          {"another queue with the same limits", mark, Ink::kGrey},
          {"no limits, for reference", mark, Ink::kOutline}};
}

std::string meaning_of_time(const Case& contest) {
  if (family_of(contest.name) == "hand-off") return "median time from push to arrival";
  return contest.entries.front().counter("work_ns") > 0 ? "time that a call adds"
                                                        : "time per operation";
}

Panel case_panel(const Case& contest, RowPlot plot) {
  const bool oversubscribed = contest.entries.front().counter("oversubscribed") > 0;
  return {.title = case_in_words(contest.name),
          .subtitle = contest.name + (oversubscribed ? "; more threads than CPUs" : ""),
          .fold = brief(family_of(contest.name)),
          .plot = std::move(plot)};
}

PlotRow speedup_row(std::string label, const Case& contest) {
  return lead_row(std::move(label), *contest.speedup, brief(contest.best_peer()->contender));
}

// A few cases share two panels, in words. Many are split by family.
std::vector<Panel> speedup_panels(const Suite& suite, bool few) {
  RowGroups groups;
  for (const Case& contest : suite.cases) {
    if (!contest.speedup) continue;
    if (few) {
      const bool works = contest.entries.front().counter("work_ns") > 0;
      groups.add(works ? "With work between calls" : "Flat out",
                 speedup_row(case_in_words(contest.name), contest));
    } else {
      groups.add(family_of(contest.name),
                 speedup_row(std::string(within_family(contest.name)), contest));
    }
  }
  std::vector<Panel> panels = groups.panels(empty_lead_plot());
  if (!suite.emulated) share_scale(panels);
  return panels;
}

std::vector<const Entry*> entries_without_rivals(const Suite& suite) {
  std::vector<const Entry*> entries;
  for (const Case& contest : suite.cases) {
    if (contest.entries.size() == 1) entries.push_back(&contest.entries.front());
  }
  if (suite.from_weir) return entries;
  for (const Entry& entry : suite.entries) entries.push_back(&entry);
  return entries;
}

// Several files are sorted by name, since programs that shuffle their benchmarks exist.
std::vector<Panel> family_panels(const Suite& suite, bool sorted) {
  std::vector<const Entry*> entries = entries_without_rivals(suite);
  if (sorted) {
    std::stable_sort(entries.begin(), entries.end(), [](const Entry* a, const Entry* b) {
      return std::forward_as_tuple(a->name.size(), a->name) <
             std::forward_as_tuple(b->name.size(), b->name);
    });
  }
  std::map<std::string_view, std::size_t> sizes;
  for (const Entry* entry : entries) ++sizes[family_of(entry->name)];
  RowGroups groups;
  for (const Entry* entry : entries) {
    std::string_view name = entry->name;
    if (suite.from_weir && entry->is_subject) name = name.substr(0, name.rfind('/'));
    const bool alone = sizes[family_of(name)] == 1;
    groups.add(alone ? "Single benchmarks" : family_of(name),
               {.label = std::string(alone ? name : within_family(name)),
                .ink = Ink::kBlue,
                .value = entry->time,
                .interval = entry->interval});
  }
  return groups.panels({.axis = {"time per operation", Unit::kNanoseconds}});
}

void use_log_scale_if_wide(RowPlot& plot) {
  double least = HUGE_VAL;
  double most = 0;
  for (const double value : plotted(plot)) {
    if (value > 0) least = std::min(least, value);
    most = std::max(most, value);
  }
  if (most <= least * kWidestLinearRange) return;
  plot.kind = RowPlot::Kind::kDots;
  plot.axis.kind = Axis::Kind::kLog;
}

// Scales are chosen after they have been shared, so that neighbours agree on the kind.
Chart with_scales_and_intervals(Chart chart) {
  bool intervals = false;
  for (Panel& panel : chart.panels) {
    auto& plot = std::get<RowPlot>(panel.plot);
    use_log_scale_if_wide(plot);
    for (const PlotRow& row : plot.rows) intervals = intervals || row.interval;
  }
  if (intervals)
    chart.legend.push_back({std::string(kIntervalInWords), LegendEntry::Mark::kInterval});
  return chart;
}

}  // namespace

RowPlot empty_lead_plot() {
  return {.kind = RowPlot::Kind::kDots,
          .axis = {"speed over the best peer's", Unit::kRatio, Axis::Kind::kLog},
          .guide = Guide{1, "equal"}};
}

PlotRow lead_row(std::string label, const results::Ratio& lead, const std::string& peer) {
  return {.label = std::move(label),
          .ink = lead.won()    ? Ink::kBlue
                 : lead.lost() ? Ink::kVermilion
                               : Ink::kOutline,
          .strong = lead.lost(),
          .value = lead.value,
          .interval = lead.interval,
          .remark = "Best peer: " + peer};
}

std::string subject_of(std::span<const Suite> suites) {
  std::set<std::string> subjects;
  for (const Suite& suite : suites) subjects.insert(suite.subject);
  return subjects.size() == 1 ? brief(*subjects.begin()) : "the subject";
}

Chart lead_chart(std::span<const Suite> suites) {
  const std::string subject = subject_of(suites);
  const bool few = std::all_of(suites.begin(), suites.end(), [](const Suite& suite) {
    return std::count_if(suite.cases.begin(), suite.cases.end(), [](const Case& contest) {
             return contest.speedup.has_value();
           }) <= static_cast<std::ptrdiff_t>(2 * kRowsInPanel);
  });
  PanelGrid grid(suites);
  for (const Suite& suite : suites) {
    for (const Panel& panel : speedup_panels(suite, few)) grid.add(panel.title, suite, panel);
  }
  return std::move(grid).finish(
      {.id = "lead",
       .title = subject + " against the best peer",
       .caption = io::cat("How many times as fast ", subject,
                          " is as the fastest other queue that was given the "
                          "same limits, case by case. Right of the dashed line, it is ahead."),
       .legend = {{subject + " is faster", LegendEntry::Mark::kDot, Ink::kBlue},
                  {"the peer is faster", LegendEntry::Mark::kDot, Ink::kVermilion},
                  {"too close to call", LegendEntry::Mark::kDot, Ink::kOutline},
                  {"95% interval", LegendEntry::Mark::kInterval}}},
      12);
}

Chart cost_chart(std::span<const Suite> suites) {
  PanelGrid grid(suites);
  for (const Suite& suite : suites) {
    for (const Case& contest : suite.cases) {
      if (contest.entries.size() < 2 || is_curve_case(contest.name)) continue;
      RowPlot plot{.axis = {meaning_of_time(contest), Unit::kNanoseconds}};
      for (const Entry& entry : contest.entries) {
        PlotRow& row = plot.rows.emplace_back(contender_row(entry));
        row.value = entry.time;
        row.interval = entry.interval;
      }
      grid.add(contest.name, suite, case_panel(contest, std::move(plot)));
    }
  }
  return with_scales_and_intervals(std::move(grid).finish(
      {.id = "cost",
       .title = "Cost by strategy and contention",
       .caption = "Where threads work between calls, the time that a call adds. Flat out, the time "
                  "for each operation of all threads together. Shorter is "
                  "better. Each case has its own scale.",
       .legend = role_legend(subject_of(suites), LegendEntry::Mark::kBar)},
      9));
}

Chart latency_chart(std::span<const Suite> suites) {
  PanelGrid grid(suites);
  for (const Suite& suite : suites) {
    for (const Case& contest : suite.cases) {
      if (is_curve_case(contest.name)) continue;
      const std::string_view family = family_of(contest.name);
      const std::string what = family == "pingpong"   ? "round trip"
                               : family == "hand-off" ? "from push to arrival"
                                                      : "one call";
      RowPlot plot{.kind = RowPlot::Kind::kDots,
                   .axis = {what, Unit::kNanoseconds, Axis::Kind::kLog}};
      for (const Entry& entry : contest.entries) {
        if (std::isnan(entry.counter("p50_ns"))) continue;
        PlotRow& row = plot.rows.emplace_back(contender_row(entry));
        row.value = entry.counter("p50_ns");
        row.tail = {entry.counter("p99_ns"), entry.counter("p999_ns")};
        row.text = io::show(row.tail.back(), Unit::kNanoseconds);
      }
      if (!plot.rows.empty()) grid.add(contest.name, suite, case_panel(contest, std::move(plot)));
    }
  }
  return std::move(grid).finish(
      {.id = "latency",
       .title = "Latency percentiles",
       .caption = "How long one push takes, or a hand-off or round trip. The figure beside each "
                  "row is its p99.9. Rows keep their order of cost; hollow dots have no limits.",
       .legend = percentile_legend(Ink::kGrey)},
      3);
}

Chart time_chart(std::span<const Suite> suites) {
  PanelGrid grid(suites);
  for (const Suite& suite : suites) {
    for (const Panel& panel : family_panels(suite, suites.size() > 1))
      grid.add(panel.title, suite, panel);
  }
  const bool weirs =
      std::all_of(suites.begin(), suites.end(), [](const Suite& suite) { return suite.from_weir; });
  return with_scales_and_intervals(std::move(grid).finish(
      {.id = "times",
       .title = weirs ? "Other benchmarks" : "Time by benchmark",
       .caption = "The median real time. Less is better. Each family has its own scale."},
      weirs ? 6 : 12));
}

}  // namespace weir::tool::report
