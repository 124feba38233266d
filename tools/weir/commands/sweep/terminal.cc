#include "tools/weir/commands/sweep/terminal.h"

#include <algorithm>
#include <span>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/sweep/describe.h"
#include "tools/weir/report/sweeps/limits.h"

namespace weir::tool::sweep {
namespace {

constexpr const char* kNothing = "-";
constexpr std::size_t kMostGroupRows = 12;

std::string time_text(double seconds) {
  return seconds == 0 ? kNothing : io::format_nanoseconds(seconds * 1e9);
}

std::string size_text(std::uint64_t bytes) {
  return bytes == 0 ? kNothing : io::format_bytes(bytes);
}

std::string loss_text(double loss) { return loss == 0 ? "0" : io::format_share(loss); }

std::string reasons_text(const Run& run) {
  std::vector<std::string> reasons;
  reasons.reserve(run.losses.size());
  for (const bench::Loss& loss : run.losses) {
    reasons.push_back(io::cat(io::format_count(loss.lost.count), ' ', loss.reason, " (",
                              io::format_bytes(loss.lost.bytes), ')'));
  }
  return reasons.empty() ? kNothing : io::join(reasons, ", ");
}

struct RunColumn {
  const char* title;
  std::string (*text)(const Run&);
  cli::Align align = cli::Align::kRight;
};

const std::vector<RunColumn>& run_columns() {
  static const std::vector<RunColumn> columns{
      {"strategy", [](const Run& r) { return r.strategy; }, cli::Align::kLeft},
      {"delivered", [](const Run& r) { return io::format_rate(r.delivered_rate); }},
      {"lost", [](const Run& r) { return loss_text(r.loss()); }},
      {"left",
       [](const Run& r) {
         return r.remaining.count == 0 ? kNothing : io::format_count(r.remaining.count);
       }},
      {"age p99", [](const Run& r) { return time_text(r.age.p99()); }},
      {"push p99", [](const Run& r) { return time_text(r.push_latency.p99()); }},
      {"blocked", [](const Run& r) { return time_text(r.blocked_seconds); }},
      {"recovery", [](const Run& r) { return time_text(r.recovery_seconds.value_or(0)); }},
      {"peak", [](const Run& r) { return io::format_count(r.peak_count); }},
      {"memory", [](const Run& r) { return size_text(r.peak_memory_bytes); }},
      {"disk", [](const Run& r) { return size_text(r.peak_disk_bytes); }},
      {"CPU", [](const Run& r) { return time_text(r.cost ? r.cost->cpu_seconds : 0); }},
      {"losses", reasons_text, cli::Align::kLeft},
  };
  return columns;
}

// A column with nothing in it is left out.
std::string runs_table(std::span<const Run> runs) {
  std::vector<RunColumn> shown;
  std::vector<cli::Column> headings;
  for (const RunColumn& column : run_columns()) {
    const auto is_empty = [&](const Run& run) { return column.text(run) == kNothing; };
    if (std::all_of(runs.begin(), runs.end(), is_empty)) continue;
    shown.push_back(column);
    headings.emplace_back(column.title, column.align);
  }
  cli::Table table(headings);
  for (const Run& run : runs) {
    std::vector<cli::Cell> cells;
    cells.reserve(shown.size());
    for (const RunColumn& column : shown) cells.emplace_back(column.text(run));
    table.add_row(cells);
  }
  return table.terminal();
}

// A row for each priority or tenant, with its loss and p99 age under each strategy.
std::string groups_table(std::span<const Run> runs, const char* title,
                         std::vector<bench::Group> bench::Measurement::*groups) {
  const std::vector<bench::Group>& named = runs.front().*groups;
  if (named.empty()) return "";
  std::vector<cli::Column> headings{title, {"offered", cli::Align::kRight}};
  for (const Run& run : runs) headings.emplace_back(run.strategy, cli::Align::kRight);
  cli::Table table(headings);
  for (std::size_t row = 0; row < std::min(named.size(), kMostGroupRows); ++row) {
    std::vector<cli::Cell> cells{io::ellipsize(named[row].name, 40),
                                 io::format_count(named[row].offered.count)};
    for (const Run& run : runs) {
      const bench::Group& group = (run.*groups)[row];
      cells.emplace_back(io::cat(loss_text(group.loss()), ", ", time_text(group.age.p99())));
    }
    table.add_row(cells);
  }
  return io::cat(
      "\nLost, and age p99, by ", title, ":\n", table.terminal(),
      named.size() > kMostGroupRows ? io::cat("The report has all ", named.size(), ".\n") : "");
}

std::string heading(const std::string& text) {
  return io::cat('\n', cli::styled(io::escape_terminal(text), cli::Style::kBold), '\n');
}

std::string paragraph(const std::string& text) {
  return text.empty() ? "" : cli::wrap(io::escape_terminal(text)) + '\n';
}

std::string introduction(const Result& result) {
  const WorkloadSummary& workload = result.workload;
  return heading(io::cat("Workload ", workload.name, ", on the ", result.clock, " clock"))
             .substr(1) +
         paragraph(workload.description) + paragraph(workload.broker) +
         paragraph(io::cat("Traffic: ", workload.traffic, '.')) +
         paragraph(io::cat("Producers: ", workload.producers, ". Consumers: ", workload.consumers,
                           ". Shards: ", workload.shards, ". Room in each: ",
                           report::limits_text(workload.max_count, workload.max_bytes), '.'));
}

std::string load_heading(const Run& run, const WorkloadSummary& workload) {
  return heading(io::cat(
      "Load ", load_text(run.load), workload.own_load == run.load ? " (as stated)" : "", ": ",
      io::format_count(run.offered.count), " messages arrive at ",
      io::format_rate(run.arrival_rate), " and drain at ", io::format_rate(run.drain_rate),
      workload.shards > 1 ? io::cat("; the busiest shard gets ",
                                    io::format_number(run.shard_imbalance), " times the mean")
                          : ""));
}

std::string indented(std::string_view lines) {
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  std::string text;
  for (const std::string_view line : io::split(lines, '\n')) text += io::cat("    ", line, '\n');
  return text;
}

std::string choices_table(const std::vector<LimitChoice>& choices, const Advice& advice) {
  cli::Table table(report::choice_columns());
  for (const LimitChoice& choice : choices) {
    table.add_row(report::choice_cells(choice, advice, io::Notation::kTerminal));
  }
  return table.terminal();
}

std::string advice_text(const Advice& advice) {
  std::string text = heading("Advice for load " + load_text(advice.load));
  text += paragraph(advice.summary);
  for (const Recommendation& best : advice.strategies) {
    if (!best.meets_goals) {
      text += paragraph(io::cat("  ", best.strategy, " cannot: it ", best.reason, '.'));
      continue;
    }
    text += io::cat("  ", cli::styled(best.strategy, cli::Style::kGood), ": lost ",
                    loss_text(best.loss), ", age p99 ", time_text(best.age_p99), ", memory ",
                    io::format_bytes(best.peak_memory_bytes),
                    best.blocked_seconds > 0 ? ", blocked " + time_text(best.blocked_seconds) : "",
                    '\n');
    if (!best.choices.empty()) {
      text += indented(choices_table(best.choices, advice));
    } else if (const std::optional<Confidence>& sure = best.confidence) {
      text += indented(io::cat("Held on ", samples_met(sure->met, sure->samples, advice)));
    }
    text += indented(best.code);
  }
  return text;
}

}  // namespace

std::string to_terminal(const Result& result) {
  std::string text = introduction(result);
  for (auto first = result.runs.begin(); first != result.runs.end();) {
    const auto last = std::find_if(first, result.runs.end(),
                                   [&](const Run& run) { return run.load != first->load; });
    text += load_heading(*first, result.workload) + runs_table({first, last}) +
            groups_table({first, last}, "priority", &Run::priorities) +
            groups_table({first, last}, "tenant", &Run::tenants);
    first = last;
  }
  for (const Advice& advice : result.advice) text += advice_text(advice);
  return text;
}

}  // namespace weir::tool::sweep
