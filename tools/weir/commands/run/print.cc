#include "tools/weir/commands/run/print.h"

#include <cmath>
#include <set>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/advice.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/curves.h"

namespace weir::tool::run {
namespace {

using cli::Align;
using cli::Style;

constexpr report::Notation kAscii{.ascii = true};

std::string paragraph(std::string_view text, Style style = Style::kPlain) {
  return text.empty() ? "" : cli::styled(cli::wrap(io::escape_terminal(text)), style) + "\n";
}

std::string paragraphs(const std::vector<report::Highlight>& findings) {
  std::string text;
  for (const report::Highlight& each : findings) text += paragraph(each.text);
  return text.empty() ? text : "\n" + text;
}

std::string rounds_text(const report::Suite& suite) {
  std::size_t fewest = SIZE_MAX;
  std::size_t most = 0;
  for (const report::Entry& entry : suite.entries) {
    const std::size_t rounds = results::rounds_of(entry.benchmark, results::kRealTime).size();
    fewest = std::min(fewest, rounds);
    most = std::max(most, rounds);
  }
  return fewest < most ? io::cat(fewest, " to ", most) : io::cat(most);
}

std::string interval_text(const Ratio& ratio) {
  if (!ratio.interval) return "";
  return io::cat(io::format_number(ratio.interval->low, 2), "-",
                 io::format_number(ratio.interval->high, 2));
}

std::string host_text(const report::Suite& suite) {
  const std::string_view distance = suite.field("weir_core_to_core_ns");
  const std::string_view custom = suite.field("weir_custom");
  return paragraph(
      io::cat(
          suite.host,
          !io::parse_number(distance).ok() ? "" : io::cat(", ", distance, " ns from core to core"),
          "; ", custom.empty() ? io::cat("suite ", suite.field("weir_suite")) : std::string(custom),
          "; rounds: ", rounds_text(suite)),
      Style::kDim);
}

std::string listing_text(const report::Listing& listing) {
  if (listing.table.rows().empty()) return "";
  return io::cat("\n", paragraph(listing.title, Style::kBold), listing.table.terminal(),
                 paragraph(listing.note, Style::kDim));
}

std::vector<const report::Entry*> rows_shown(const report::Case& contest, Rows rows, bool alone) {
  std::vector<const report::Entry*> shown;
  const report::Entry* const peer = contest.best_peer();
  std::set<std::pair<std::string_view, bench::Role>> queues;
  for (const report::Entry& entry : contest.entries) {
    const bool leads_its_queue =
        queues.emplace(entry.guarantees.library, entry.guarantees.role).second;
    const bool leads = alone || peer == nullptr ? leads_its_queue : &entry == peer;
    if (rows == Rows::kAll || entry.is_subject || leads) shown.push_back(&entry);
  }
  return shown;
}

std::vector<cli::Cell> row_cells(const report::Entry& entry, const report::Entry* subject) {
  std::vector<cli::Cell> cells{
      {"  " + entry.contender, entry.is_subject ? Style::kBold : Style::kPlain},
      kAscii.time(entry.time)};
  for (const char* counter : {"p50_ns", "p99_ns", "p999_ns", "p9999_ns", "max_ns"}) {
    cells.emplace_back(kAscii.time(entry.counter(counter)));
  }
  const double share = entry.counter("min_producer_share");
  cells.emplace_back(std::isnan(share) ? "" : io::format_percent(share, 0));
  if (subject == nullptr || entry.is_subject) return cells;
  if (const auto ratio = results::speedup(subject->benchmark, entry.benchmark)) {
    cells.push_back(kAscii.ratio_cell(*ratio));
  }
  return cells;
}

std::string row_tables(const report::Suite& suite, Rows rows) {
  std::string text;
  for (const report::Case& contest : suite.cases) {
    if (rows != Rows::kAll && !suite.emulated && report::is_curve_case(contest.name)) continue;
    std::vector<cli::Column> columns{""};
    for (const char* title : {"Time", "p50", "p99", "p99.9", "p99.99", "Max", "Share"}) {
      columns.emplace_back(title, Align::kRight);
    }
    columns.emplace_back(suite.subject + " over it", Align::kRight);
    const bool crowded = contest.entries.front().counter("oversubscribed") > 0;
    report::Listing listing{.title = contest.name + (crowded ? " (more threads than CPUs)" : ""),
                            .table = cli::Table(std::move(columns))};
    for (const report::Entry* entry : rows_shown(contest, rows, suite.cases.size() == 1)) {
      listing.table.add_row(row_cells(*entry, suite.emulated ? nullptr : contest.subject()));
    }
    text += listing_text(listing);
  }
  if (text.empty()) return text;
  return text + paragraph(
                    "Time is what a call adds where threads work, and otherwise is for one "
                    "operation. Share is the smallest producer's part of the pushes.",
                    Style::kDim);
}

std::string target_table(const std::vector<TargetSummary>& targets) {
  if (targets.empty()) return "";
  cli::Table table({"target",
                    {"must", Align::kRight},
                    {"aim", Align::kRight},
                    {"measured", Align::kRight},
                    {"95%", Align::kRight},
                    "verdict"});
  for (const TargetSummary& each : targets) {
    const auto goal = [&each](std::optional<double> value) {
      const char* const bound = each.target.bound == bench::Bound::kAtLeast ? ">= " : "<= ";
      return value ? io::cat(bound, *value) : "";
    };
    const std::string verdict = each.verdict();
    table.add_row({each.target.title,
                   goal(each.target.must),
                   goal(each.target.aim),
                   io::format_number(each.measured.value),
                   interval_text(each.measured),
                   {verdict, verdict == "missed" ? Style::kBad : Style::kPlain}});
  }
  return "\n" + table.terminal();
}

}  // namespace

std::string to_text(const report::Suite& suite, const std::vector<TargetSummary>& targets,
                    Rows rows) {
  std::string text;
  for (const report::Highlight& caution : report::cautions(suite)) {
    text += paragraph(io::cat(caution.topic, ": ", caution.text), Style::kWarning);
  }
  text += host_text(suite);
  if (!suite.contenders.contains(suite.subject)) {
    text += "\n" + paragraph(suite.subject + " was not measured in any of these cases.");
  }
  text += paragraphs(overall_findings(suite, kAscii));
  const report::Listing advice = advice_listing(suite, kAscii);
  text += listing_text(advice) + listing_text(push_cost_listing(suite, kAscii));
  text += paragraphs(curve_findings(suite, kAscii));
  if (rows != Rows::kNone || advice.table.rows().empty()) {
    for (const report::Listing& each : curve_listings(suite, kAscii)) text += listing_text(each);
    text += row_tables(suite, rows);
  }
  return suite.field("weir_suite") == "targets" ? text + target_table(targets) : text;
}

}  // namespace weir::tool::run
