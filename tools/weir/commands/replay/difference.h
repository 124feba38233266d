// Finds the first place where a scenario's result departs from its `expect`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "tools/weir/base/io/json.h"

namespace weir::tool::replay {

struct Difference {
  std::optional<std::size_t> step;  // Counted from 0; unset in the final state.
  std::string path;                 // As in "steps[2].ready.orders".
  io::Json expected;                // Null where there is nothing on that side.
  io::Json actual;
};

// Compares "steps", then "final", each only if `expect` has it.
std::optional<Difference> first_difference(const io::Json& expect, const io::Json& result);

}  // namespace weir::tool::replay
