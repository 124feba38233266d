// A document as one HTML file, with no script and no reference to any other file.
#pragma once

#include <string>

#include "tools/weir/report/page/document.h"

namespace weir::tool::report {

std::string render_html(const Document& document);

}  // namespace weir::tool::report
