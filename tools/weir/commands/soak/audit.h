// Judges a finished phase.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/status.h>

#include "tools/weir/commands/soak/witness.h"

namespace weir::tool::soak {

struct Evidence {
  std::vector<Witness> witnesses;
  // Both were read once the queue was closed and drained.
  Stats stats{};
  std::uint64_t pool_bytes = 0;
};

// Fails unless each accepted message left once, each refused one came back once, no witness
// complained, and the statistics agree with the witnesses.
absl::Status audit(const Phase& phase, const Evidence& evidence);

}  // namespace weir::tool::soak
