#include "tools/weir/report/benchmarks/curves.h"

#include <algorithm>
#include <set>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/panel_grid.h"
#include "tools/weir/report/benchmarks/queue_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

using results::Rival;

struct Measure {
  const char* title;
  std::string_view metric;
  Unit unit = Unit::kNanoseconds;
  double least_samples = 0;  // With fewer, a percentile would only repeat the maximum.
};

constexpr Measure kCost{"Cost", results::kRealTime};
constexpr Measure kThroughput{"Throughput", "messages_per_second", Unit::kPerSecond};
constexpr Measure kMedian{"p50", "p50_ns"};
constexpr Measure kP99{"p99", "p99_ns", Unit::kNanoseconds, 100};
constexpr Measure kP999{"p99.9", "p999_ns", Unit::kNanoseconds, 1000};
constexpr Measure kP9999{"p99.99", "p9999_ns", Unit::kNanoseconds, 10'000};
constexpr Measure kLost{"Lost", "lost_share", Unit::kShare};
constexpr Measure kStall{"Longest stall", "longest_stall_ns"};
constexpr Measure kConsumerCpu{"Consumer's CPU", "consumer_cpu_share", Unit::kShare};

struct Kind {
  std::string_view family;
  const char* id;
  const char* topic;
  const char* title;
  const char* note;
  Measure along;  // Its title names what one step counts.
  std::vector<Measure> measures;
  // Of the last step: what was measured, and the measures that the sentence gives.
  const char* finding;
  std::vector<Measure> in_finding;
  bool is_one_table = false;  // For each measure, with a column for each step.
};

const std::vector<Kind>& kinds() {
  constexpr Measure kProducers{"producer", "producers", Unit::kPlain};
  constexpr Measure kRate{"message", "offered_per_second", Unit::kPerSecond};
  static const std::vector<Kind> kKinds{
      {"scaling",
       "producers",
       "Scaling",
       "Scaling with producers",
       "The cost is what a push takes from its own thread. Throughput is that of all producers.",
       kProducers,
       {kCost, kThroughput},
       "a push cost",
       {kCost},
       true},
      {"paced",
       "load",
       "Latency",
       "Latency against load",
       "Latency runs from the scheduled send. A message is lost if it is refused, evicted or never "
       "sent.",
       kRate,
       {kMedian, kP99, kP999, kP9999, kLost},
       "the p99 and the loss were",
       {kP99, kLost}},
      {"highest-rate",
       "highest-rate",
       "Gives out",
       "The rate at which each queue gives out",
       "The highest rate at which 99 of 100 messages arrived in time, to within a tenth.",
       kProducers,
       {kThroughput},
       "the highest rate was",
       {kThroughput},
       true},
      {"crowded",
       "oversubscribed",
       "Stalls",
       "More threads than CPUs",
       "A stall is a time in which no thread received a message. Percentiles are of single calls.",
       {"thread", "producers", Unit::kPlain},
       {kStall, kP999, kP9999, kThroughput},
       "the longest stall was",
       {kStall}},
      {"sleep",
       "sleeping",
       "Waking",
       "A consumer that sleeps",
       "Percentiles run from the scheduled send until the consumer has the message. A mutex wakes "
       "it with a condition variable.",
       kRate,
       {kMedian, kP99, kConsumerCpu, {"Push", "push_ns"}},
       "the delay to wake it and its CPU were",
       {kMedian, kConsumerCpu}}};
  return kKinds;
}

double counter_of(const Rival& rival, std::string_view metric) {
  return rival.rows.front()->overall(metric).value_or(NAN);
}

double value_of(const Rival* rival, const Measure& measure) {
  if (rival == nullptr || counter_of(*rival, "latency_samples") < measure.least_samples) return NAN;
  // Flat out, a row's time is for all of its threads together.
  const bool is_shared =
      measure.metric == results::kRealTime && !(counter_of(*rival, "work_ns") > 0);
  return counter_of(*rival, measure.metric) * (is_shared ? counter_of(*rival, "producers") : 1);
}

struct Step {
  const Case* source = nullptr;
  std::vector<const Rival*> queues{};

  const Rival* find(std::string_view name) const {
    const auto found = std::find_if(queues.begin(), queues.end(), [name](const Rival* each) {
      return queue_in_words(*each) == name;
    });
    return found == queues.end() ? nullptr : *found;
  }
  bool is_oversubscribed() const { return counter_of(*queues.front(), "oversubscribed") > 0; }
};

struct Curve {
  std::string setting{};  // What its cases share, in words.
  std::map<double, Step> steps{};
  std::vector<std::string> queues{};  // The subject and weir's own come first.
};

void list_queues(Curve& curve, const Suite& suite) {
  const auto subject = suite.contenders.find(suite.subject);
  std::set<std::pair<int, std::string>> ordered;
  for (const auto& [place, step] : curve.steps) {
    for (const Rival* each : step.queues) {
      const int rank = each->guarantees.role == bench::Role::kWeir ? 1 : 2;
      const bool leads =
          subject != suite.contenders.end() && subject->second.library == each->guarantees.library;
      ordered.emplace(leads ? 0 : rank, queue_in_words(*each));
    }
  }
  for (const auto& [rank, name] : ordered) curve.queues.push_back(name);
}

std::vector<Curve> curves_of(const Suite& suite, const Kind& kind) {
  if (suite.emulated) return {};
  std::vector<Curve> curves;
  std::map<std::string, std::size_t> places;
  for (const Case& each : suite.cases) {
    if (family_of(each.name) != kind.family) continue;
    Step step{&each, each.contest.libraries([](const Rival&) { return true; })};
    const double place = step.queues.empty() ? NAN : value_of(step.queues.front(), kind.along);
    if (!(place > 0)) continue;
    const auto [found, added] = places.try_emplace(setting_of_curve(each.name), curves.size());
    if (added) curves.push_back({found->first});
    curves[found->second].steps[place] = std::move(step);
  }
  for (Curve& curve : curves) list_queues(curve, suite);
  return curves;
}

std::string step_in_words(const Kind& kind, double place) {
  return kind.along.unit == Unit::kPerSecond
             ? io::show(place, Unit::kPerSecond)
             : io::counted(static_cast<std::uint64_t>(std::min(place, 1e9)), kind.along.title);
}

struct Column {
  std::string title;
  const Step* step;
  Measure measure;
};

Listing listing_of(std::string title, const Curve& curve, const std::vector<Column>& columns,
                   Notation notation) {
  std::vector<cli::Column> heads{"Queue"};
  for (const Column& column : columns) heads.emplace_back(column.title, kNumeric);
  Listing listing{.title = std::move(title), .table = cli::Table(std::move(heads))};
  for (const std::string& queue : curve.queues) {
    std::vector<cli::Cell> row{queue};
    for (const auto& [head, step, measure] : columns) {
      row.emplace_back(figure_cell(value_of(step->find(queue), measure), measure.unit, notation));
    }
    listing.table.add_row(std::move(row));
  }
  return listing;
}

void add_listings(const Kind& kind, const Curve& curve, Notation notation,
                  std::vector<Listing>& all) {
  const auto title_with = [&](std::string_view detail) {
    return io::cat(kind.title, ": ", detail, detail.empty() ? "" : ", ", curve.setting);
  };
  for (const Measure& measure : kind.is_one_table ? kind.measures : std::vector<Measure>()) {
    std::vector<Column> columns;
    for (const auto& [place, step] : curve.steps) {
      columns.push_back(
          {step_in_words(kind, place) + (step.is_oversubscribed() ? "+" : ""), &step, measure});
    }
    all.push_back(
        listing_of(title_with(kind.measures.size() > 1 ? io::to_lower(measure.title) : ""), curve,
                   columns, notation));
  }
  if (kind.is_one_table) return;
  for (const auto& [place, step] : curve.steps) {
    std::vector<Column> columns;
    columns.reserve(kind.measures.size());
    for (const Measure& measure : kind.measures) columns.push_back({measure.title, &step, measure});
    all.push_back(listing_of(title_with(step_in_words(kind, place)), curve, columns, notation));
  }
}

Axis axis_of(const Measure& measure) {
  return {measure.title, measure.unit,
          measure.unit == Unit::kShare ? Axis::Kind::kFromZero : Axis::Kind::kLog};
}

LinePlot line_plot(const Kind& kind, const Curve& curve, const Measure& measure, SeriesKey& key) {
  const bool by_rate = kind.along.unit == Unit::kPerSecond;
  LinePlot plot{.x = {by_rate ? "messages offered" : io::cat(kind.along.title, 's'),
                      kind.along.unit, Axis::Kind::kLog},
                .y = axis_of(measure)};
  std::optional<double> last_fitting;
  for (const auto& [place, step] : curve.steps) {
    plot.x.ticks.push_back({place, io::show(place, kind.along.unit)});
    if (!step.is_oversubscribed()) {
      last_fitting = place;
    } else if (last_fitting && plot.events.empty()) {
      plot.events.push_back({std::sqrt(*last_fitting * place), "CPUs run out"});
    }
    for (const std::string& queue : curve.queues) {
      const double value = value_of(step.find(queue), measure);
      if (!std::isnan(value)) key.extend(plot, queue, {.x = place, .y = value});
    }
  }
  return plot;
}

// A curve of one step.
RowPlot bar_plot(const Curve& curve, const Measure& measure) {
  RowPlot plot{.axis = {measure.title, measure.unit}};
  for (const Rival* each : curve.steps.begin()->second.queues) {
    const double value = value_of(each, measure);
    if (std::isnan(value)) continue;
    const bool is_weirs = each->guarantees.role == bench::Role::kWeir;
    plot.rows.push_back({.label = queue_in_words(*each),
                         .ink = is_weirs ? Ink::kBlue : Ink::kGrey,
                         .value = value});
  }
  return plot;
}

std::string finding_of(const Suite& suite, const Kind& kind, const Curve& curve,
                       Notation notation) {
  const auto& [place, step] = *curve.steps.rbegin();
  std::vector<std::string> parts;
  for (const Rival* each : named_in_findings(suite, *step.source)) {
    std::vector<std::string> figures;
    figures.reserve(kind.in_finding.size());
    for (const Measure& measure : kind.in_finding) {
      figures.push_back(figure_cell(value_of(each, measure), measure.unit, notation));
    }
    parts.push_back(io::cat(io::join(figures, ", "), " for ", queue_in_words(*each)));
  }
  if (parts.empty()) return "";
  const auto cpus = static_cast<unsigned>(suite.results->context.num_cpus);
  return io::cat(kind.family == "sleep"                ? "With a sleeping consumer at "
                 : kind.along.unit == Unit::kPerSecond ? "At "
                                                       : "With ",
                 step_in_words(kind, place),
                 step.is_oversubscribed() ? " on " + io::counted(cpus, "CPU") : "",
                 kind.family == "scaling" ? ", " + curve.setting : "", ", ", kind.finding, ' ',
                 kind.in_finding.size() > 1 ? io::join(parts, "; ") : io::in_words(parts), '.');
}

}  // namespace

std::vector<Listing> curve_listings(const Suite& suite, Notation notation) {
  std::vector<Listing> all;
  for (const Kind& kind : kinds()) {
    bool is_marked = false;
    const std::vector<Curve> curves = curves_of(suite, kind);
    for (const Curve& curve : curves) {
      add_listings(kind, curve, notation, all);
      is_marked =
          is_marked || (kind.is_one_table && curve.steps.rbegin()->second.is_oversubscribed());
    }
    if (!curves.empty())
      all.back().note = io::cat(kind.note, is_marked ? " + marks more threads than CPUs." : "");
  }
  return all;
}

std::vector<Chart> curve_charts(std::span<const Suite> suites) {
  std::vector<Chart> charts;
  for (const Kind& kind : kinds()) {
    PanelGrid grid(suites);
    SeriesKey key;
    for (const Suite& suite : suites) {
      for (const Curve& curve : curves_of(suite, kind)) {
        for (const Measure& measure : kind.measures) {
          Panel panel{.title = io::cat(measure.title, ", ", curve.setting)};
          if (curve.steps.size() > 1) {
            panel.plot = line_plot(kind, curve, measure, key);
          } else if (RowPlot bars = bar_plot(curve, measure); !bars.rows.empty()) {
            panel.title += ", " + step_in_words(kind, curve.steps.begin()->first);
            panel.plot = std::move(bars);
          } else {
            continue;
          }
          grid.add(panel.title, suite, panel);
        }
      }
    }
    charts.push_back(std::move(grid).finish(
        {.id = kind.id, .title = kind.title, .caption = kind.note, .legend = key.legend()}, 6));
  }
  return charts;
}

std::vector<const Rival*> named_in_findings(const Suite& suite, const Case& source) {
  std::vector<const Rival*> named;
  const auto add = [&named](const Rival* rival) {
    if (rival != nullptr && std::find(named.begin(), named.end(), rival) == named.end())
      named.push_back(rival);
  };
  for (const Headline& each : headlines_of(suite)) add(source.contest.find(each.contender));
  for (const std::string_view library : {"std-mutex", "moodycamel", "spinlock"}) {
    add(source.contest.best(
        [library](const Rival& each) { return each.guarantees.library == library; }));
  }
  return named;
}

std::vector<Highlight> curve_findings(const Suite& suite, Notation notation) {
  std::vector<Highlight> findings;
  for (const Kind& kind : kinds()) {
    for (const Curve& curve : curves_of(suite, kind)) {
      const std::string text = finding_of(suite, kind, curve, notation);
      if (!text.empty()) findings.push_back({.topic = kind.topic, .text = text});
    }
  }
  return findings;
}

}  // namespace weir::tool::report
