// Running git, and builds that may run it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace weir::tool::gate {

// Inside a git hook, some variables would turn any git command on the user's own repository.
std::vector<std::string> without_git_environment(const std::vector<std::string>& command);

// As git(), for a whole command line, which may begin by setting variables.
absl::StatusOr<std::string> run_git(const std::vector<std::string>& command);

// What git prints, without the white space at either end.
absl::StatusOr<std::string> git(const std::string& folder, std::vector<std::string> arguments);

// The full hash of `ref`, which the user gave for `option`.
absl::StatusOr<std::string> resolve_commit(const std::string& ref, std::string_view option);

}  // namespace weir::tool::gate
