// A document as Markdown: its findings and tables, without the charts.
#pragma once

#include <string>

#include "tools/weir/report/page/document.h"

namespace weir::tool::report {

std::string render_markdown(const Document& document);

}  // namespace weir::tool::report
