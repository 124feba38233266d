// The report's sections for saved sweeps: one each, after one that sets several side by side.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/weir/report/page/document.h"
#include "tools/weir/report/sweeps/survey.h"

namespace weir::tool::report {

std::vector<Section> sweep_sections(std::span<const SavedSweep> sweeps);

// The parts of those sections. A chart with nothing to show has no panels.
std::vector<Highlight> sweep_findings(const Survey& survey);
std::vector<Chart> sweep_charts(const Survey& survey);
Chart sweeps_side_by_side(std::span<const Survey> surveys);

}  // namespace weir::tool::report
