#include "tools/weir/report/csv.h"

#include <cmath>
#include <map>
#include <utility>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/formats/sweep/result_json.h"
#include "tools/weir/report/benchmarks/metrics.h"

namespace weir::tool::report {
namespace {

// A table whose columns come in order of first use.
class Sheet {
 public:
  void begin_row(std::string_view source, std::string_view host) {
    rows_.emplace_back();
    set("source", source);
    set("host", host);
  }

  void set(const std::string& column, std::string_view text) {
    const auto [place, added] = places_.try_emplace(column, columns_.size());
    if (added) columns_.emplace_back(column);
    std::vector<cli::Cell>& row = rows_.back();
    if (row.size() <= place->second) row.resize(place->second + 1, "");
    row[place->second] = text;
  }

  void set_number(const std::string& column, std::optional<double> number) {
    set(column, number && std::isfinite(*number) ? io::cat(*number) : "");
  }

  std::string csv() && {
    cli::Table table(std::move(columns_));
    for (std::vector<cli::Cell>& row : rows_) table.add_row(std::move(row));
    return table.csv();
  }

 private:
  std::map<std::string, std::size_t> places_{{"source", 0}, {"host", 1}};
  std::vector<cli::Column> columns_{"source", "host"};
  std::vector<std::vector<cli::Cell>> rows_;
};

void set_scalar(Sheet& sheet, const std::string& column, const io::Json& value) {
  if (const auto text = value.as_string()) sheet.set(column, *text);
  if (value.is_number()) sheet.set(column, io::write_json(value, io::JsonLayout::kOneLine));
}

// The columns are the members of sweep.json's runs. Timelines and shards stay in that file.
void add_sweep_rows(Sheet& sheet, const SavedSweep& saved) {
  const io::Json document = sweep::to_json(saved.result);
  for (const io::Json& run : document["runs"].items()) {
    sheet.begin_row(saved.source, saved.result.host.cpu);
    sheet.set("workload", saved.result.workload.name);
    sheet.set("clock", saved.result.clock);
    for (const auto& [key, value] : run.members()) {
      if (key == "backlog") continue;
      if (key == "recovery_seconds") sheet.set(key, "");  // Keeps its place when it is null.
      set_scalar(sheet, key, value);
      for (const auto& [part, inner] : value.members()) {
        set_scalar(sheet, io::cat(key, '.', part), inner);
      }
    }
  }
}

std::string_view unit_name(std::string_view metric) {
  if (unit_of(metric) == Unit::kNanoseconds) return "ns";
  return unit_of(metric) == Unit::kPerSecond ? "1/s" : "";
}

void add_benchmark_rows(Sheet& sheet, const Suite& suite) {
  for (const Entry& entry : suite.entries) {
    for (const results::Metric& metric : entry.benchmark->metrics) {
      sheet.begin_row(suite.source(), suite.host);
      sheet.set("benchmark", entry.name);
      sheet.set("outcome", "measured");
      sheet.set("metric", metric.name);
      sheet.set("unit", unit_name(metric.name));
      sheet.set_number("value", metric.typical());
      const std::optional<Interval> interval = interval_of(metric.samples);
      sheet.set_number("low", interval ? interval->low : std::nan(""));
      sheet.set_number("high", interval ? interval->high : std::nan(""));
      sheet.set("repetitions", metric.samples.empty() ? "" : io::cat(metric.samples.size()));
      if (suite.from_weir) sheet.set("lacks", entry.guarantees.lacks);
    }
  }
  for (const results::Benchmark& benchmark : suite.results->benchmarks) {
    if (benchmark.outcome == results::Outcome::kMeasured) continue;
    sheet.begin_row(suite.source(), suite.host);
    sheet.set("benchmark", benchmark.name);
    sheet.set("outcome", benchmark.outcome == results::Outcome::kError ? "failed" : "skipped");
    sheet.set("message", benchmark.message);
  }
}

void add_trend_rows(Sheet& sheet, const history::Trends& trends) {
  for (const history::Trend& trend : trends.trends) {
    for (const history::Point& point : trend.points) {
      sheet.begin_row(trends.source, trend.host);
      sheet.set("benchmark", trend.name);
      sheet.set("metric", trend.metric);
      sheet.set("unit", unit_name(trend.metric));
      sheet.set_number("value", point.value);
      sheet.set("commit", point.commit);
      sheet.set("date", point.date);
    }
  }
}

}  // namespace

std::string render_csv(const Saved& saved) {
  Sheet sheet;
  for (const SavedResults& file : saved.benchmarks) add_benchmark_rows(sheet, Suite(file));
  for (const SavedSweep& file : saved.sweeps) add_sweep_rows(sheet, file);
  for (const history::Trends& file : saved.histories) add_trend_rows(sheet, file);
  return std::move(sheet).csv();
}

}  // namespace weir::tool::report
