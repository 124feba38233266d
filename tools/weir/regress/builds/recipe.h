// How to build a project's benchmark programs, and where they then lie.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/formats/compare/settings.h"
#include "tools/weir/regress/pairing/find_programs.h"

namespace weir::tool::gate {

struct Recipe {
  std::string build{};                  // A shell command.
  std::vector<std::string> programs{};  // Patterns, relative to the folder that it runs in.

  // With what it lacks taken from the settings.
  Recipe completed_by(const compare::Settings& settings) const;
  // Fails if a part is lacking, or a pattern is absolute.
  absl::Status check() const;
  friend bool operator==(const Recipe&, const Recipe&) = default;
};

// Builds in `folder`, and shows the output as notes. `what` names it in errors. A build that fails
// is kAborted, and one that makes no program at all is kNotFound.
absl::StatusOr<FoundPrograms> build_programs(const Recipe& recipe, const std::string& folder,
                                             std::string_view what);

// The patterns that gave a program in neither version. One that only one of them lacks is a program
// that is new or gone.
std::vector<std::string> never_built(const FoundPrograms& one, const FoundPrograms& other);

// For such a pattern. To pass over it would leave a misspelt program out unseen.
absl::Status never_built_error(const std::string& pattern);

}  // namespace weir::tool::gate
