#include <algorithm>
#include <cmath>
#include <numeric>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/typeset.h"
#include "tools/weir/report/sweeps/sweeps.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kMostShards = 16;
constexpr std::uint64_t kWidestSharedRange = 6;
constexpr std::size_t kMostTimelinePoints = 400;

Axis load_axis() { return {"load: arrival rate over drain rate", Unit::kRatio}; }
Axis loss_axis() { return {"messages lost", Unit::kShare}; }
Axis age_axis() { return {"p99 age at delivery", Unit::kNanoseconds, Axis::Kind::kLog}; }

// One line a strategy, through its runs in order of load.
LinePlot across_loads(const Survey& survey, SeriesKey& key, Axis x, Axis y,
                      PlotPoint (*point_of)(const sweep::Run&)) {
  LinePlot plot{.x = std::move(x), .y = std::move(y)};
  for (const RunsAtLoad& at : survey.loads) {
    for (const sweep::Run* run : at.runs) key.extend(plot, run->strategy, point_of(*run));
  }
  return plot;
}

LinePlot loss_against_age(const Survey& survey, SeriesKey& key) {
  // Strategies that behave alike overlap, so labels would too. The tooltip has the load.
  return across_loads(survey, key, age_axis(), loss_axis(), [](const sweep::Run& run) {
    return PlotPoint{
        .x = p99_age(run),
        .y = run.loss(),
        .place = io::cat(show_load(run.load), " load, p99 age ", show_seconds(run.age.p99()))};
  });
}

Chart trade_off_chart(const Survey& survey) {
  if (survey.loads.empty()) return {};
  SeriesKey key;
  const auto loss = [](const sweep::Run& run) { return PlotPoint{run.load, run.loss()}; };
  const auto age = [](const sweep::Run& run) { return PlotPoint{run.load, p99_age(run)}; };
  std::vector<Panel> panels{
      {.title = "Loss against age", .plot = loss_against_age(survey, key)},
      {.title = "Loss by load", .plot = across_loads(survey, key, load_axis(), loss_axis(), loss)},
      {.title = "Age by load", .plot = across_loads(survey, key, load_axis(), age_axis(), age)}};
  return {.id = "loss",
          .title = "Loss against age",
          .caption =
              "Each line follows one strategy as the load rises. In the first panel, lower "
              "and further left is better; the other two give each point's load. Strategies that "
              "behave alike overlap.",
          .legend = key.legend(),
          .panels = std::move(panels)};
}

Panel percentile_panel(const RunsAtLoad& at, std::string_view what,
                       bench::Latency bench::Measurement::*member) {
  RowPlot plot{.kind = RowPlot::Kind::kDots,
               .axis = {"time from the scheduled send", Unit::kNanoseconds, Axis::Kind::kLog}};
  for (const sweep::Run* run : at.runs) {
    const bench::Latency& latency = run->*member;
    const double p99 = sampled(latency, latency.p99());
    plot.rows.push_back({.label = run->strategy,
                         .ink = Ink::kBlue,
                         .value = sampled(latency, latency.p50()),
                         .tail = {p99, sampled(latency, latency.p999())},
                         .text = io::show(p99, Unit::kNanoseconds)});
  }
  return {.title = io::cat(what, " at ", show_load(at.load), " load"),
          .fold = "Other loads",
          .plot = std::move(plot)};
}

Chart percentile_chart(const Survey& survey) {
  Chart chart{.id = "age",
              .title = "Latency percentiles",
              .caption =
                  "Both times count from when a message was due to be sent, so a stall "
                  "shows in the tail. The figure beside each row is its p99.",
              .legend = percentile_legend(Ink::kBlue),
              .leading = 2,
              .columns = 2};
  if (survey.result->clock == "virtual") {
    chart.caption += " On the virtual clock a push takes no time unless it waits.";
  }
  for (const RunsAtLoad* at : survey.featured_first()) {
    chart.panels.push_back(percentile_panel(*at, "Age at delivery", &bench::Measurement::age));
    chart.panels.push_back(
        percentile_panel(*at, "Push latency", &bench::Measurement::push_latency));
  }
  return chart;
}

// Whether the backlog comes closer to its limit on bytes than to its limit on messages.
bool bytes_bind(const sweep::Result& result) {
  const sweep::WorkloadSummary& workload = result.workload;
  if (!workload.max_bytes || !workload.max_count) return workload.max_bytes.has_value();
  double count = 0;
  double bytes = 0;
  for (const sweep::Run& run : result.runs) {
    count += static_cast<double>(run.peak_count);
    bytes += static_cast<double>(run.peak_bytes);
  }
  return bytes * static_cast<double>(*workload.max_count) >
         count * static_cast<double>(*workload.max_bytes);
}

// A long timeline is thinned to the highest level of each stretch, so that no peak is lost.
PlotLine timeline(const std::vector<std::uint64_t>& levels, double step) {
  PlotLine line{.markers = false};
  const std::size_t stride = levels.size() / kMostTimelinePoints + 1;
  for (std::size_t i = 0; i < levels.size(); i += stride) {
    const auto stretch = std::span(levels).subspan(i, std::min(stride, levels.size() - i));
    line.points.push_back({nanoseconds(step * static_cast<double>(i)),
                           static_cast<double>(*std::max_element(stretch.begin(), stretch.end()))});
  }
  return line;
}

Panel backlog_panel(const sweep::Run& run, const sweep::WorkloadSummary& workload, bool in_bytes) {
  const Unit unit = in_bytes ? Unit::kBytes : Unit::kPlain;
  const auto peak = static_cast<double>(in_bytes ? run.peak_bytes : run.peak_count);
  LinePlot plot{
      .x = {"time", Unit::kNanoseconds},
      .y = {in_bytes ? "bytes queued" : "messages queued", unit},
      .lines = {timeline(in_bytes ? run.backlog.bytes : run.backlog.count, run.backlog.step)}};
  std::string subtitle =
      io::cat("peak ", io::show(peak, unit), ", ", io::show(run.loss(), Unit::kShare), " lost");
  if (run.age.samples > 0) subtitle += ", p99 age " + show_seconds(run.age.p99());
  if (run.blocked_seconds > 0) subtitle += ", blocked " + show_seconds(run.blocked_seconds);
  if (const auto& limit = in_bytes ? workload.max_bytes : workload.max_count) {
    const double total = static_cast<double>(*limit) * static_cast<double>(workload.shards);
    const std::string label =
        io::cat("limit ", workload.shards > 1 ? io::cat(workload.shards, " × ") : "",
                in_bytes ? io::show_exact_bytes(*limit) : io::format_count(*limit));
    // A limit far above the backlog would flatten the line.
    if (total <= 50 * peak) {
      plot.guide = Guide{total, label};
    } else {
      subtitle += io::cat("; ", label, " is off the scale");
    }
  }
  return {.title = io::cat(brief(run.strategy), " at ", show_load(run.load), " load"),
          .subtitle = subtitle,
          .fold = show_load(run.load) + " load",
          .plot = std::move(plot)};
}

Chart backlog_chart(const Survey& survey) {
  if (survey.loads.empty()) return {};
  Chart chart{
      .id = "backlog",
      .title = "Backlog over time",
      .caption = io::cat("What was queued",
                         survey.result->workload.shards > 1 ? " in all shards together" : "",
                         ". Panels of one load share a scale, unless their peaks are far apart."),
      .leading = survey.loads[survey.featured].runs.size()};
  const bool in_bytes = bytes_bind(*survey.result);
  for (const RunsAtLoad* at : survey.featured_first()) {
    for (const sweep::Run* run : at->runs) {
      chart.panels.push_back(backlog_panel(*run, survey.result->workload, in_bytes));
    }
    const auto [least, most] = std::minmax_element(
        at->runs.begin(), at->runs.end(),
        [](const auto* a, const auto* b) { return a->peak_count < b->peak_count; });
    if ((*most)->peak_count / kWidestSharedRange <= (*least)->peak_count) {
      share_scale(std::span(chart.panels).last(at->runs.size()));
    }
  }
  return chart;
}

Panel shard_panel(const sweep::Run& run) {
  std::vector<std::size_t> shown(run.shards.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::string subtitle =
      io::cat("the busiest has ", io::show(run.shard_imbalance, Unit::kRatio), " an even share");
  if (shown.size() > kMostShards) {
    std::stable_sort(shown.begin(), shown.end(), [&](std::size_t a, std::size_t b) {
      return run.shards[a].offered > run.shards[b].offered;
    });
    shown.resize(kMostShards);
    subtitle += io::cat("; top ", kMostShards, " of ", run.shards.size());
  }
  const double even =
      static_cast<double>(run.offered.count) / static_cast<double>(run.shards.size());
  RowPlot plot{.axis = {"messages offered"}, .guide = Guide{even, "even share"}};
  for (const std::size_t index : shown) {
    plot.rows.push_back({.label = io::cat("shard ", index),
                         .ink = Ink::kBlue,
                         .value = static_cast<double>(run.shards[index].offered),
                         .lost = static_cast<double>(run.shards[index].lost)});
  }
  return {.title = io::cat(brief(run.strategy), " at ", show_load(run.load), " load"),
          .subtitle = subtitle,
          .fold = show_load(run.load) + " load",
          .plot = std::move(plot)};
}

Chart shard_chart(const Survey& survey) {
  Chart chart{.id = "shards",
              .title = "Load per shard",
              .caption =
                  "Limits apply to each shard, so a hot one overflows while the others "
                  "have room.",
              .legend = {{"not lost", LegendEntry::Mark::kBar, Ink::kBlue},
                         {"lost", LegendEntry::Mark::kBar, Ink::kVermilion}},
              .leading = 3};
  for (const RunsAtLoad* at : survey.featured_first()) {
    for (const sweep::Run* run : at->runs) {
      if (run->shards.size() > 1) chart.panels.push_back(shard_panel(*run));
    }
  }
  return chart;
}

Panel limit_panel(const sweep::Result& result, const sweep::Advice& advice,
                  const sweep::Recommendation& option, const sweep::LossCurve& curve) {
  const double load = advice.load;
  const bool in_messages = curve.limit == "max_count";
  const bool on_disk = curve.limit == "disk_bytes";
  const Unit unit = in_messages ? Unit::kPlain : Unit::kBytes;
  const auto advised = static_cast<double>((in_messages ? option.max_count
                                            : on_disk   ? option.disk_bytes
                                                        : option.max_bytes)
                                               .value_or(0));
  PlotLine line{.name = option.strategy, .band = true};
  for (const sweep::LossPoint& point : curve.points) {
    line.points.push_back(
        {static_cast<double>(point.limit), point.median, Interval{point.low, point.high}});
  }
  LinePlot plot{.x = {in_messages ? "limit in messages"
                      : on_disk   ? "limit on disk"
                                  : "limit in bytes",
                      unit},
                .y = loss_axis(),
                .lines = {std::move(line)},
                .events = {{advised, "advised " + io::show(advised, unit)}}};
  if (result.goals && result.goals->loss) {
    plot.guide = Guide{*result.goals->loss, "goal " + io::show(*result.goals->loss, Unit::kShare)};
  }
  const std::optional<sweep::Confidence>& sure = option.confidence;
  return {.title = io::cat(brief(option.strategy), " at ", show_load(load), " load"),
          .subtitle = sure ? "held on " + sweep::samples_met(sure->met, sure->samples, advice) : "",
          .fold = show_load(load) + " load",
          .plot = std::move(plot)};
}

Chart limit_chart(const Survey& survey) {
  Chart chart{
      .id = "limits",
      .title = "Loss against the limit",
      .caption =
          "The line is the median of samples that the search had not seen, and the band runs "
          "from the least to the most that they lost.",
      .columns = 2};
  for (const sweep::Advice& advice : survey.result->advice) {
    for (const sweep::Recommendation& option : advice.strategies) {
      if (option.curve)
        chart.panels.push_back(limit_panel(*survey.result, advice, option, *option.curve));
    }
  }
  return chart;
}

Chart group_chart(const Survey& survey, std::string id, std::string_view kind,
                  std::vector<bench::Group> bench::Measurement::*groups) {
  Chart chart{
      .id = std::move(id),
      .title = io::cat("Loss by ", kind),
      .caption = io::cat("The share of each ", kind,
                         "'s own messages that was not delivered, and the p99 age of the rest.")};
  if (survey.loads.empty()) return chart;
  const RunsAtLoad& at = survey.loads[survey.featured];
  for (const sweep::Run* run : at.runs) {
    RowPlot plot{.axis = loss_axis()};
    const std::span all(run->*groups);
    for (const bench::Group& group : all.first(std::min(all.size(), kMostShards))) {
      plot.rows.push_back(
          {.label = group.name,
           .ink = Ink::kVermilion,
           .value = group.loss(),
           .text = io::cat(io::show(group.loss(), Unit::kShare), ", ",
                           io::show(sampled(group.age, group.age.p99()), Unit::kNanoseconds))});
    }
    if (all.empty()) continue;
    chart.panels.push_back(
        {.title = io::cat(brief(run->strategy), " at ", show_load(at.load), " load"),
         .subtitle =
             all.size() > kMostShards ? io::cat("the first ", kMostShards, " of ", all.size()) : "",
         .plot = std::move(plot)});
  }
  chart.leading = chart.panels.size();
  share_scale(chart.panels);
  return chart;
}

}  // namespace

std::vector<Chart> sweep_charts(const Survey& survey) {
  std::vector<Chart> charts{limit_chart(survey),
                            trade_off_chart(survey),
                            group_chart(survey, "priorities", "priority", &sweep::Run::priorities),
                            group_chart(survey, "tenants", "tenant", &sweep::Run::tenants),
                            percentile_chart(survey),
                            backlog_chart(survey),
                            shard_chart(survey)};
  for (Chart& chart : charts) {
    chart.provenance =
        io::cat("weir sweep of ", brief(survey.result->workload.name), "; ", survey.host, '.');
    for (Panel& panel : chart.panels) panel.emulated = survey.emulated;
  }
  return charts;
}

Chart sweeps_side_by_side(std::span<const Survey> surveys) {
  Chart chart{.id = "sweeps",
              .title = "Loss against age in each sweep",
              .caption =
                  "Each line follows one strategy as the load rises. Lower and further "
                  "left is better. Each panel has its own time scale.",
              .columns = surveys.size() == 2 ? 2U : 3U};
  SeriesKey key;
  for (const Survey& survey : surveys) {
    chart.panels.push_back(
        {.title = io::cat(brief(survey.result->workload.name), ", ", survey.host),
         .subtitle = survey.source,
         .emulated = survey.emulated,
         .plot = loss_against_age(survey, key)});
  }
  share_scale(chart.panels);
  chart.legend = key.legend();
  return chart;
}

}  // namespace weir::tool::report
