// Builds a change in the working tree so that it cannot take a program out of its own gate.
#pragma once

#include "tools/weir/regress/builds/recipe.h"

namespace weir::tool::gate {

// The base's programs, and after them those that only the change names.
std::vector<std::string> programs_of_both(const Recipe& of_base, const Recipe& own);

// Looks for the programs of both recipes. The change's own command runs only if the base's fails,
// or leaves one of the base's patterns without a program. Errors are those of build_programs.
absl::StatusOr<FoundPrograms> build_working_tree(const Recipe& of_base, const Recipe& own);

}  // namespace weir::tool::gate
