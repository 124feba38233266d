#include "tools/weir/commands/run/print.h"

#include <algorithm>
#include <set>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/advice.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/curves.h"

namespace weir::tool::run {
namespace {

using cli::Align;
using cli::Style;

constexpr io::Notation kAscii = io::Notation::kTerminal;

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
      report::figure_cell(entry.time, io::Unit::kNanoseconds, kAscii)};
  report::add_spread_cells(entry, kAscii, cells);
  if (subject == nullptr || subject == &entry) return cells;
  if (const auto ratio = results::speedup(subject->benchmark, entry.benchmark)) {
    cells.push_back(report::ratio_cell(*ratio, kAscii));
  }
  return cells;
}

// Flows, records and the spdlog sink have cases in which the usual subject takes no part.
const report::Entry* lead_of(const report::Suite& suite, const report::Case& contest) {
  if (contest.subject() != nullptr || suite.subject != "weir") return contest.subject();
  return contest.fastest_rival(bench::Role::kWeir);
}

std::string row_tables(const report::Suite& suite, Rows rows) {
  std::string text;
  for (const report::Case& contest : suite.cases) {
    if (rows != Rows::kAll && !suite.emulated && report::is_curve_case(contest.name)) continue;
    std::vector<cli::Column> columns{"", {"Time", Align::kRight}};
    report::add_spread_columns(columns);
    const report::Entry* const lead = lead_of(suite, contest);
    columns.emplace_back((lead != nullptr ? lead->contender : suite.subject) + " over it",
                         Align::kRight);
    const bool crowded = contest.entries.front().counter("oversubscribed") > 0;
    report::Listing listing{.title = contest.name + (crowded ? " (more threads than CPUs)" : ""),
                            .table = cli::Table(std::move(columns))};
    for (const report::Entry* entry : rows_shown(contest, rows, suite.cases.size() == 1)) {
      listing.table.add_row(row_cells(*entry, suite.emulated ? nullptr : lead));
    }
    text += listing_text(listing);
  }
  if (text.empty()) return text;
  return text + paragraph(
                    "Time is what a call adds where threads work, and otherwise is for one "
                    "operation. Least share is the smallest producer's part of the pushes.",
                    Style::kDim);
}

}  // namespace

std::string to_text(const report::Suite& suite, Rows rows) {
  std::string text;
  for (const report::Highlight& caution : report::cautions(suite)) {
    text += paragraph(io::cat(caution.topic, ": ", caution.text), Style::kWarning);
  }
  text += host_text(suite);
  if (!suite.contenders.contains(suite.subject) &&
      std::ranges::none_of(suite.cases, [&](const auto& each) { return lead_of(suite, each); })) {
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
  return text + listing_text(report::target_listing(suite.targets(), kAscii));
}

}  // namespace weir::tool::run
