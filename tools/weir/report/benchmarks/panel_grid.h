// Collects panels by subject and by file, and lays them out so that the panels of one subject stand
// side by side on one scale, each naming its host.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/weir/report/benchmarks/suite.h"
#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

class PanelGrid {
 public:
  explicit PanelGrid(std::span<const Suite> suites) : suites_(suites) {}

  void add(const std::string& subject, const Suite& suite, Panel panel);

  // Moves the panels into `chart`, with about `leading` of them unfolded, and says where they
  // came from.
  Chart finish(Chart chart, std::size_t leading) &&;

 private:
  std::span<const Suite> suites_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::vector<Panel>> subjects_;  // in order of first appearance
};

}  // namespace weir::tool::report
