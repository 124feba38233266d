// Which of a trace's priorities matter more.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/workload.h"

namespace weir::tool::traces {

struct Ranking {
  bool is_known = true;
  std::vector<std::string> priorities{};  // From the highest down. Empty if there is but one.
};

// Sets the flows' ranks. `order` is TraceFormat's. Without one, the priorities' names or that of
// their column must show it; if they do not, the ranks serve only to list them.
absl::StatusOr<Ranking> rank_priorities(std::span<bench::Flow> flows,
                                        const std::vector<std::string>& order,
                                        std::string_view column, bool in_json);

}  // namespace weir::tool::traces
