// Contenders as people know them.
#pragma once

#include <string>

#include "tools/weir/formats/results/contest.h"

namespace weir::tool::report {

// Its type or its library, whichever wrapper it ran behind: "weir::Queue", "xenium", "a spinlock".
std::string queue_in_words(const results::Rival& rival);

// False for a yardstick that exists only in the benchmark.
bool can_be_taken(const results::Rival& rival);

// Whether the benchmark had to put the byte limit in front of it.
bool is_wrapped(const results::Rival& rival);

}  // namespace weir::tool::report
