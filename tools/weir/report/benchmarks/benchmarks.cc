#include "tools/weir/report/benchmarks/benchmarks.h"

#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/advice.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/curves.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

std::string suite_summary(const Suite& suite) {
  std::string text = io::cat(io::counted(suite.entries.size(), "benchmark"), " on ", suite.host);
  if (const auto flags = suite.field("weir_custom"); !flags.empty()) {
    text += io::cat(", for the case ", flags);
  }
  if (const auto compiler = suite.field("weir_compiler"); !compiler.empty()) {
    text += ", built by " + brief(compiler);
  }
  if (const auto commit = suite.field("weir_commit"); !commit.empty()) {
    const bool dirty = commit.ends_with("-dirty");
    text += io::cat(" at commit ", commit.substr(0, 10), dirty ? ", with changes" : "");
  }
  if (const auto date = suite.field("date"); !date.empty()) text += ", run " + brief(date);
  return text + ".";
}

std::string key_to_names(std::span<const Suite> suites) {
  const bool any =
      std::any_of(suites.begin(), suites.end(), [](const Suite& suite) { return suite.from_weir; });
  return any ? " A case is named family/strategy/threads/payload: 2t is two threads that each push "
               "and pop, and 4p1c is four producers and one consumer."
             : "";
}

// The guarantees stand right below the chart that first ranks the contenders.
void add_charts(Section& section, std::span<const Suite> suites) {
  // A run that is all curves was made for them.
  const bool is_all_curves = std::all_of(suites.begin(), suites.end(), [](const Suite& suite) {
    return std::all_of(suite.cases.begin(), suite.cases.end(),
                       [](const Case& each) { return is_curve_case(each.name); });
  });
  const auto add_curves = [&] {
    for (Chart& chart : curve_charts(suites)) section.add(std::move(chart));
  };
  if (is_all_curves) add_curves();
  section.add(lead_chart(suites));
  if (suites.size() == 1) section.add(answer_chart(suites.front()));
  section.add(cost_chart(suites));
  if (suites.size() == 1) section.add(contender_listing(suites.front()));
  section.add(scaling_chart(suites));
  if (!is_all_curves) add_curves();
  section.add(latency_chart(suites));
  section.add(time_chart(suites));
}

// Without several loads, the chart of leads says less than the others.
std::string opening_chart_of(const Section& section) {
  for (const auto& block : section.blocks) {
    const auto* const chart = std::get_if<Chart>(&block);
    if (chart != nullptr && chart->id != "lead") return chart->id;
  }
  return "";
}

Section shared_section(std::span<const Suite> suites) {
  Section section{.id = "side-by-side",
                  .title = "Benchmarks side by side",
                  .summary =
                      "Each file has panels of its own, and nothing is pooled. Panels of one "
                      "subject share a scale, unless emulated." +
                      key_to_names(suites),
                  .findings = comparison_findings(suites)};
  Listing files{.title = "Files", .table = cli::Table({"File", "Host", "Run"}), .folded = false};
  for (const Suite& suite : suites) {
    files.table.add_row({suite.source(), suite.host, std::string(suite.field("date"))});
  }
  section.add(std::move(files));
  add_charts(section, suites);
  section.add(side_by_side_listing(suites));
  return section;
}

Section suite_section(const Suite& suite, bool alone) {
  Section section{.id = "benchmarks",
                  .title = alone ? "Benchmarks" : io::cat(brief(suite.source()), ": ", suite.host),
                  .summary = suite_summary(suite),
                  .findings = first_findings(suite),
                  .further_findings = further_findings(suite)};
  for (const Listing& listing :
       {advice_listing(suite, Notation::kPage), push_cost_listing(suite, Notation::kPage)}) {
    if (!listing.table.rows().empty()) section.answers.push_back(listing);
  }
  if (alone) {
    section.summary += key_to_names({&suite, 1});
    add_charts(section, {&suite, 1});
    if (suite.from_weir) section.opening_chart = opening_chart_of(section);
  } else {
    Listing contenders = contender_listing(suite);
    contenders.folded = true;
    section.add(std::move(contenders));
  }
  for (Listing& listing : curve_listings(suite, Notation::kPage)) section.add(std::move(listing));
  for (Listing& listing : suite_listings(suite)) section.add(std::move(listing));
  return section;
}

}  // namespace

std::vector<Section> benchmark_sections(std::span<const SavedResults> files) {
  const std::vector<Suite> suites(files.begin(), files.end());
  std::vector<Section> sections;
  if (suites.size() > 1) sections.push_back(shared_section(suites));
  for (const Suite& suite : suites) sections.push_back(suite_section(suite, suites.size() == 1));
  return sections;
}

}  // namespace weir::tool::report
