#include "tools/weir/regress/builds/git.h"

#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/regress/pairing/program.h"

namespace weir::tool::gate {

std::vector<std::string> without_git_environment(const std::vector<std::string>& command) {
  std::vector<std::string> words{"env",           "-u", "GIT_DIR",       "-u",
                                 "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE"};
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

absl::StatusOr<std::string> run_git(const std::vector<std::string>& command) {
  WEIR_ASSIGN_OR_RETURN(
      const io::ProcessResult result,
      io::run_process({.arguments = without_git_environment(command), .guarded = true}));
  if (result.end == io::ProcessResult::End::kStopped) return absl::CancelledError("interrupted");
  if (!result.succeeded()) return io::bad_input("git: ", describe_failure(result));
  return std::string(io::trim(result.output));
}

absl::StatusOr<std::string> git(const std::string& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "-C", folder});
  return run_git(arguments);
}

absl::StatusOr<std::string> resolve_commit(const std::string& ref, std::string_view option) {
  if (!io::find_program("git")) return io::bad_input(option, " needs git, which is not in $PATH");
  WEIR_RETURN_IF_ERROR(io::with_context(io::cat(option, " needs a git working tree"),
                                        git(".", {"rev-parse", "--show-toplevel"}).status()));
  auto commit = git(".", {"rev-parse", "--verify", "--end-of-options", ref + "^{commit}"});
  if (!absl::IsInvalidArgument(commit.status())) return commit;
  const std::string problem = io::cat(option, ": ", io::quote(ref), " names no commit here");
  if (git(".", {"rev-parse", "--is-shallow-repository"}).value_or("") != "true") {
    return io::bad_input(problem, "; check the name, or fetch it first");
  }
  return io::bad_input(problem,
                       ". This is a shallow clone, which holds only the latest commits. Fetch the "
                       "rest with `git fetch --unshallow`, or set `fetch-depth: 0` for "
                       "actions/checkout or `GIT_DEPTH: 0` in GitLab CI");
}

}  // namespace weir::tool::gate
