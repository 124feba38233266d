#include "tools/weir/report/benchmarks/panel_grid.h"

#include <algorithm>
#include <iterator>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

std::string provenance_of(const Suite& suite) {
  std::vector<std::string> parts{suite.host};
  if (const auto compiler = suite.field("weir_compiler"); !compiler.empty()) {
    parts.push_back(brief(compiler));
  }
  if (const auto date = suite.field("date"); !date.empty()) {
    parts.emplace_back(date.substr(0, date.find_first_of("T ")));
  }
  return io::join(parts, "; ") + ".";
}

}  // namespace

void PanelGrid::add(const std::string& subject, const Suite& suite, Panel panel) {
  panel.emulated = suite.emulated;
  if (suites_.size() > 1) panel.subtitle = io::cat(brief(suite.source()), ": ", suite.host);
  const auto [place, added] = places_.try_emplace(subject, subjects_.size());
  if (added) subjects_.emplace_back();
  subjects_[place->second].push_back(std::move(panel));
}

Chart PanelGrid::finish(Chart chart, std::size_t leading) && {
  std::size_t widest = 1;
  chart.leading = 0;
  for (std::vector<Panel>& panels : subjects_) {
    share_scale(panels);
    widest = std::max(widest, panels.size());
    if (chart.leading < leading) chart.leading += panels.size();
    std::move(panels.begin(), panels.end(), std::back_inserter(chart.panels));
  }
  std::stable_sort(chart.panels.begin() + static_cast<std::ptrdiff_t>(chart.leading),
                   chart.panels.end(),
                   [](const Panel& a, const Panel& b) { return a.fold < b.fold; });
  chart.columns = widest % 2 == 0 && widest % 3 != 0 ? 2 : 3;
  if (suites_.size() == 1) chart.provenance = provenance_of(suites_.front());
  return chart;
}

}  // namespace weir::tool::report
