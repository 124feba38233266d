#include "tools/weir/commands/soak/witness.h"

#include <algorithm>
#include <utility>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::soak {

void Witness::saw_stats(const Stats& stats) {
  if (!phase.is_bounded()) return;
  const std::uint64_t count = std::max(stats.count, stats.peak_count);
  const std::uint64_t bytes = std::max(stats.bytes, stats.peak_bytes);
  if (count > phase.limits.max_count.value_or(count) ||
      bytes > phase.limits.max_bytes.value_or(bytes)) {
    complain(io::cat("stats() showed ", count, " messages and ", bytes, " bytes, above the limit"));
  }
}

void Witness::complain(std::string what) {
  if (complaint.empty()) complaint = std::move(what);
}

void Witness::complain_of_order(Id id, Id earlier) {
  complain(io::cat("message ", id, " was reordered: it came after ", earlier,
                   " from the same producer"));
}

}  // namespace weir::tool::soak
