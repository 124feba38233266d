#include "tools/weir/commands/run/print.h"

#include <algorithm>
#include <map>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/host.h"

namespace weir::tool::run {
namespace {

using cli::Align;
using cli::Style;

std::string shown(std::optional<double> value, std::string (*format)(double)) {
  return value ? format(*value) : "";
}

std::string plain(double value) { return io::format_number(value); }

std::string interval_text(const Ratio& ratio) {
  if (!ratio.interval) return "";
  return io::cat(io::format_number(ratio.interval->low, 2), "-",
                 io::format_number(ratio.interval->high, 2));
}

cli::Cell speedup_cell(const Ratio& ratio) {
  const bench::stats::Interval range =
      ratio.interval.value_or(bench::stats::Interval{ratio.value, ratio.value});
  const Style style = range.low > 1 ? Style::kGood : range.high < 1 ? Style::kBad : Style::kPlain;
  return {plain(ratio.value) + "x", style};
}

std::string host_text(const results::Context& context) {
  const auto field = [&context](std::string_view key) {
    return io::escape_terminal(context.field(key));
  };
  std::string text =
      io::cat(field("weir_cpu"), "; ", field("weir_topology"), "; ", field("weir_core_to_core_ns"),
              " ns from core to core\n", field("weir_compiler"), " ", field("weir_flags"),
              "; suite ", field("weir_suite"), "; rounds: ", field("weir_rounds"), "\n");
  if (results::is_emulated(context)) {
    text += io::cat("EMULATED (", field("weir_emulation"), "): these times are no measurement.\n");
  }
  return text;
}

// The plainest cases, a line for each family and strategy and a column for each set of threads.
std::string overview(const Summary& summary) {
  std::vector<std::string> threads;
  std::vector<std::string> lines;
  std::map<std::pair<std::string, std::string>, Ratio> cells;
  const auto note = [](std::vector<std::string>& seen, const std::string& name) {
    if (std::find(seen.begin(), seen.end(), name) == seen.end()) seen.push_back(name);
    return name;
  };
  for (const CaseSummary& each : summary.cases) {
    const std::vector<std::string_view> parts = io::split(each.name, '/');
    if (!each.speedup || parts.size() != 4 || parts[3] != "8B") continue;
    const std::string line = note(lines, io::cat(parts[0], ", ", parts[1]));
    cells[{line, note(threads, std::string(parts[2]))}] = *each.speedup;
  }
  if (lines.size() < 2) return "";
  std::vector<cli::Column> columns{"strategy"};
  for (const std::string& name : threads) columns.emplace_back(name, Align::kRight);
  cli::Table table(columns);
  for (const std::string& line : lines) {
    std::vector<cli::Cell> row{line};
    for (const std::string& name : threads) {
      const auto cell = cells.find({line, name});
      row.push_back(cell != cells.end() ? speedup_cell(cell->second) : cli::Cell(""));
    }
    table.add_row(row);
  }
  return "\nweir's speed over the best peer with the same limits, by strategy and contention\n"
         "(t: threads that push and pop; p: producers; c: consumers)\n\n" +
         table.terminal();
}

std::string case_table(const Summary& summary) {
  cli::Table table({"case",
                    {"time/op", Align::kRight},
                    {"messages", Align::kRight},
                    {"p50", Align::kRight},
                    {"p99", Align::kRight},
                    {"p99.9", Align::kRight},
                    {"share", Align::kRight},
                    "best peer",
                    {"speed-up", Align::kRight},
                    {"95%", Align::kRight}});
  for (const CaseSummary& each : summary.cases) {
    const results::Benchmark& row = *each.subject;
    const auto time = [&row](std::string_view metric) {
      return shown(row.typical(metric), io::format_nanoseconds);
    };
    const std::string contender = contender_of(row);
    table.add_row({io::cat(each.name, contender == "weir" ? "" : "/" + contender,
                           row.typical("oversubscribed") > 0.0 ? " *" : ""),
                   time(results::kRealTime),
                   shown(row.typical("messages_per_second"), io::format_rate), time("p50_ns"),
                   time("p99_ns"), time("p999_ns"),
                   shown(row.typical("min_producer_share"),
                         [](double share) { return io::format_percent(share, 0); }),
                   each.speedup ? contender_of(*each.best_peer) : "",
                   each.speedup ? speedup_cell(*each.speedup) : cli::Cell(""),
                   each.speedup ? interval_text(*each.speedup) : ""});
  }
  return io::cat(
      "\n", table.terminal(),
      "\nshare: the smallest producer's part of the pushes. *: more threads than CPUs.\n");
}

std::string target_table(const Summary& summary) {
  if (summary.targets.empty()) return "";
  cli::Table table({"target",
                    {"must", Align::kRight},
                    {"aim", Align::kRight},
                    {"measured", Align::kRight},
                    {"95%", Align::kRight},
                    "verdict"});
  for (const TargetSummary& each : summary.targets) {
    const auto goal = [&each](std::optional<double> value) {
      const char* const bound = each.target.bound == bench::Bound::kAtLeast ? ">= " : "<= ";
      return value ? io::cat(bound, *value) : "";
    };
    const std::string verdict = each.verdict();
    table.add_row({each.target.title,
                   goal(each.target.must),
                   goal(each.target.aim),
                   plain(each.measured.value),
                   interval_text(each.measured),
                   {verdict, verdict == "missed" ? Style::kBad : Style::kPlain}});
  }
  return "\n" + table.terminal();
}

}  // namespace

std::string to_text(const results::Context& context, const Summary& summary) {
  return host_text(context) + case_table(summary) + overview(summary) + target_table(summary);
}

}  // namespace weir::tool::run
