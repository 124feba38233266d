#include "tools/weir/commands/history/render.h"

#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/formats/results/results.h"
#include "tools/weir/regress/history/shifts.h"

namespace weir::tool::history {
namespace {

std::size_t benchmarks_in(const Run& run) {
  const auto is_time = [](const auto& each) { return each.metric == results::kRealTime; };
  return static_cast<std::size_t>(std::count_if(run.values.begin(), run.values.end(), is_time) +
                                  std::count_if(run.paired.begin(), run.paired.end(), is_time));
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

io::Json json_of_shifts(const Trends& trends) {
  io::Json changes = io::Json::array();
  for (const ShiftInTrend& found : worst_first(trends)) {
    changes.push_back(io::Json::object({{"name", found.trend->name},
                                        {"metric", found.trend->metric},
                                        {"host", found.trend->host},
                                        {"kind", found.kind()},
                                        {"paired", found.trend->paired},
                                        {"from", found.from().commit},
                                        {"to", found.to().commit},
                                        {"before", found.shift->before},
                                        {"after", found.shift->after},
                                        {"change", found.shift->change},
                                        {"verdict", found.verdict()}}));
  }
  return io::Json::object(
      {{"changes", changes}, {"warnings", io::Json::array_of(trends.warnings)}});
}

}  // namespace weir::tool::history
