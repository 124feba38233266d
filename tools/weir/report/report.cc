#include "tools/weir/report/report.h"

#include <map>
#include <utility>

#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/csv.h"
#include "tools/weir/report/page/html.h"
#include "tools/weir/report/page/markdown.h"
#include "tools/weir/report/page/svg.h"
#include "tools/weir/report/page/typeset.h"
#include "tools/weir/report/saved.h"
#include "tools/weir/report/sweeps/sweeps.h"
#include "tools/weir/report/trends.h"

namespace weir::tool::report {
namespace {

std::string title_of(const Saved& saved) {
  if (saved.sweeps.empty() && saved.histories.empty()) return "Benchmark results";
  if (saved.benchmarks.empty() && saved.histories.empty())
    return "What happens when the queue is full";
  if (saved.benchmarks.empty() && saved.sweeps.empty()) return "Results over time";
  return "Results";
}

std::string sources_of(const Saved& saved) {
  std::vector<std::string> names;
  names.reserve(saved.benchmarks.size() + saved.sweeps.size() + saved.histories.size());
  for (const SavedResults& file : saved.benchmarks) names.push_back(brief(file.results.source));
  for (const SavedSweep& file : saved.sweeps) names.push_back(brief(file.source));
  for (const history::Trends& file : saved.histories) names.push_back(brief(file.source));
  return io::in_words(names);
}

// The second "loss" becomes "loss-2".
void number_repeated_ids(Document& document) {
  std::map<std::string, int> uses;
  const auto claim = [&](std::string& id) {
    if (const int use = ++uses[id]; use > 1) id += io::cat('-', use);
  };
  for (Section& section : document.sections) {
    claim(section.id);
    for (auto& block : section.blocks) {
      if (auto* chart = std::get_if<Chart>(&block)) claim(chart->id);
    }
  }
}

Document assemble(const Saved& saved, const ReportOptions& options) {
  Document document{
      .title = title_of(saved),
      .subtitle = io::cat(
          "From ", sources_of(saved),
          options.filter.empty() ? "" : ", only the benchmarks that match " + options.filter, '.'),
      .sections = benchmark_sections(saved.benchmarks)};
  for (Section& section : sweep_sections(saved.sweeps)) {
    document.sections.push_back(std::move(section));
  }
  for (const history::Trends& trends : saved.histories) {
    document.sections.push_back(trend_section(trends));
  }
  number_repeated_ids(document);
  return document;
}

absl::StatusOr<std::string> render_chart(const Document& document, const std::string& id) {
  std::vector<std::string_view> ids;
  for (const Section& section : document.sections) {
    for (const auto& block : section.blocks) {
      const auto* chart = std::get_if<Chart>(&block);
      if (chart == nullptr) continue;
      if (id.empty() || chart->id == id) return render_svg(*chart);
      ids.emplace_back(chart->id);
    }
  }
  if (ids.empty()) return io::bad_input("these results have nothing to chart");
  return io::bad_input("these results have no chart ", io::quote(id), "; ", io::suggest(id, ids));
}

absl::StatusOr<std::string> render(const Saved& saved, const std::string& extension,
                                   const ReportOptions& options) {
  if (extension == ".svg") return render_chart(assemble(saved, options), options.chart);
  if (!options.chart.empty()) return io::bad_input("--chart needs an --out that ends in .svg");
  if (extension == ".csv") return render_csv(saved);
  if (extension == ".md") return render_markdown(assemble(saved, options));
  return render_html(assemble(saved, options));
}

}  // namespace

absl::Status write_report(const std::vector<std::filesystem::path>& inputs,
                          const std::filesystem::path& out, const ReportOptions& options) {
  WEIR_RETURN_IF_ERROR(io::protect_inputs({inputs.begin(), inputs.end()}, {out}));
  WEIR_RETURN_IF_ERROR(io::protect_results(out));
  WEIR_ASSIGN_OR_RETURN(Saved saved, read_saved(inputs));
  if (!options.subject.empty())
    WEIR_RETURN_IF_ERROR(set_subject(options.subject, saved.benchmarks));
  if (!options.filter.empty()) WEIR_RETURN_IF_ERROR(apply_filter(options.filter, saved));
  WEIR_ASSIGN_OR_RETURN(const std::string text,
                        render(saved, io::to_lower(out.extension().string()), options));
  return io::write_atomically(out, text);
}

}  // namespace weir::tool::report
