// Crosses the queue's cases with the contenders that can run them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "bench/suites/queue/cases.h"

namespace weir::bench {

// All that are linked into this program.
const std::vector<Contender>& all_contenders();

std::set<std::string> own_payloads();

// False if the contender cannot run the case. It must outlive the registry.
bool add_row(Registry& registry, const Case& contest, const Contender& contender);

// Adds a row for each contender that can run the case and keeps all the `needed` promises in it.
void add_case(Registry& registry, const Case& contest, Promises needed = 0);

}  // namespace weir::bench
