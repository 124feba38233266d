// Prints an explanation. Both forms put the gravest findings first, and otherwise keep their order.
#pragma once

#include <string>

#include "tools/weir/brokers/common/explanation.h"

namespace weir::tool::explain {

std::string render_json(brokers::Explanation explanation);
std::string render_text(brokers::Explanation explanation);

}  // namespace weir::tool::explain
