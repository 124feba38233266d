// The report's sections for Google Benchmark files. Several files share their charts, where each
// has panels of its own, and keep their findings and tables apart. No figure pools two files.
#pragma once

#include <span>
#include <vector>

#include "tools/weir/report/benchmarks/suite.h"
#include "tools/weir/report/page/document.h"

namespace weir::tool::report {

std::vector<Section> benchmark_sections(std::span<const SavedResults> files);

// The parts of those sections. A chart with nothing to show has no panels.

// Cautions, failures, and the overall result.
std::vector<Highlight> first_findings(const Suite& suite);
std::vector<Highlight> further_findings(const Suite& suite);
// The subject against its peers; nothing for another program's file.
std::vector<Highlight> contest_findings(const Suite& suite);
// Each later file against the first.
std::vector<Highlight> comparison_findings(std::span<const Suite> suites);

// The name of the files' subject, or "the subject" if they differ.
std::string subject_of(std::span<const Suite> suites);

// For a speed over the best peer's.
RowPlot empty_lead_plot();
PlotRow lead_row(std::string label, const results::Ratio& lead, const std::string& peer);

Chart lead_chart(std::span<const Suite> suites);
Chart cost_chart(std::span<const Suite> suites);
Chart scaling_chart(std::span<const Suite> suites);
Chart latency_chart(std::span<const Suite> suites);
// The benchmarks that cost_chart leaves out: those with no rival, and all of another program's.
Chart time_chart(std::span<const Suite> suites);

// Of the member `targets` of a run's summary.
Listing target_listing(std::span<const io::Json> targets, Notation notation);
// How a row's times and pushes were spread: its percentiles, and the smallest producer's share.
void add_spread_columns(std::vector<cli::Column>& columns);
void add_spread_cells(const Entry& entry, Notation notation, std::vector<cli::Cell>& cells);

Listing contender_listing(const Suite& suite);
std::vector<Listing> suite_listings(const Suite& suite);
Listing side_by_side_listing(std::span<const Suite> suites);

}  // namespace weir::tool::report
