#include "tools/weir/regress/builds/recipe.h"

#include <algorithm>
#include <filesystem>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/regress/builds/git.h"
#include "tools/weir/regress/pairing/program.h"

namespace weir::tool::gate {

Recipe Recipe::completed_by(const compare::Settings& settings) const {
  return {build.empty() ? settings.build : build, programs.empty() ? settings.programs : programs};
}

absl::Status Recipe::check() const {
  if (build.empty() || programs.empty() || std::ranges::count(programs, "") > 0) {
    return io::bad_input("building a commit needs --build and --program, or `build` and `program` ",
                         "in ", compare::kSettingsFile);
  }
  for (const std::string& pattern : programs) {
    // Otherwise both sides would run the same file, and every change would pass.
    if (std::filesystem::path(pattern).is_absolute()) {
      return io::bad_input(pattern, ": give it relative to the working folder");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<FoundPrograms> build_programs(const Recipe& recipe, const std::string& folder,
                                             std::string_view what) {
  WEIR_RETURN_IF_ERROR(recipe.check());
  cli::note(io::cat("Building ", what, ": ", recipe.build));
  const auto show = [](std::string_view line) { cli::note(io::cat("  ", line)); };
  WEIR_ASSIGN_OR_RETURN(
      const io::ProcessResult result,
      io::run_process({.arguments = without_git_environment({"sh", "-c", recipe.build}),
                       .working_folder = folder,
                       .max_captured_bytes = 4096,
                       .on_output_line = show,
                       .on_error_line = show,
                       .guarded = true}));
  if (result.end == io::ProcessResult::End::kStopped) return absl::CancelledError("interrupted");
  if (!result.succeeded()) {
    return absl::AbortedError(io::cat("building ", what, " failed: ", describe_failure(result)));
  }
  FoundPrograms found = find_programs(recipe.programs, folder);
  if (!found.files.empty()) return found;
  return absl::NotFoundError(
      io::cat("after building ", what, ": ",
              io::message_of(explain_unmatched(found.unmatched.front(), folder))));
}

std::vector<std::string> never_built(const FoundPrograms& one, const FoundPrograms& other) {
  std::vector<std::string> patterns = one.unmatched;
  std::erase_if(patterns,
                [&](const auto& each) { return std::ranges::count(other.unmatched, each) == 0; });
  return patterns;
}

absl::Status never_built_error(const std::string& pattern) {
  return io::bad_input(pattern, ": neither version builds such a program");
}

}  // namespace weir::tool::gate
