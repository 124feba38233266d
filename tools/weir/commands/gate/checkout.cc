#include "tools/weir/commands/gate/checkout.h"

#include <filesystem>
#include <utility>
#include <vector>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/process.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/commands/gate/program.h"

namespace weir::tool::gate {
namespace {

namespace fs = std::filesystem;

// Inside a git hook, these variables would turn any git command on the user's own repository.
std::vector<std::string> without_git_environment(const std::vector<std::string>& command) {
  std::vector<std::string> words{"env",           "-u", "GIT_DIR",       "-u",
                                 "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE"};
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

absl::StatusOr<std::string> git(const std::string& folder, std::vector<std::string> arguments) {
  const std::string name = "git " + arguments.front();
  arguments.insert(arguments.begin(), {"git", "-C", folder});
  WEIR_ASSIGN_OR_RETURN(const io::ProcessResult result,
                        io::run_process({.arguments = without_git_environment(arguments)}));
  if (result.end == io::ProcessResult::End::kStopped) return absl::CancelledError("interrupted");
  if (!result.succeeded()) return io::bad_input(name, ": ", describe_failure(result));
  return std::string(io::trim(result.output));
}

absl::StatusOr<std::string> resolve(const std::string& ref) {
  auto commit = git(".", {"rev-parse", "--verify", "--end-of-options", ref + "^{commit}"});
  if (!absl::IsInvalidArgument(commit.status())) return commit;
  const std::string problem = io::cat("--base-ref: ", io::quote(ref), " names no commit here");
  if (git(".", {"rev-parse", "--is-shallow-repository"}).value_or("") != "true") {
    return io::bad_input(problem, "; check the name, or fetch it first");
  }
  return io::bad_input(problem,
                       ". This is a shallow clone, which holds only the latest commits. Fetch the "
                       "rest with `git fetch --unshallow`, or set `fetch-depth: 0` for "
                       "actions/checkout or `GIT_DEPTH: 0` in GitLab CI");
}

// Unlike a worktree, a repository of its own leaves nothing behind in the user's.
absl::Status populate(const std::string& root, const std::string& repository,
                      const std::string& commit) {
  WEIR_RETURN_IF_ERROR(git(root, {"init", "--quiet"}).status());
  WEIR_RETURN_IF_ERROR(git(root, {"fetch", "--quiet", "--depth=1", "--no-recurse-submodules",
                                  "--upload-pack=git -c uploadpack.allowAnySHA1InWant upload-pack",
                                  repository, commit})
                           .status());
  WEIR_RETURN_IF_ERROR(git(root, {"checkout", "--quiet", "--detach", commit}).status());
  std::error_code ignored;
  if (!fs::exists(root + "/.gitmodules", ignored)) return absl::OkStatus();
  // Submodules may be named relative to the origin.
  const std::string origin = git(".", {"remote", "get-url", "origin"}).value_or(repository);
  WEIR_RETURN_IF_ERROR(git(root, {"remote", "add", "origin", origin}).status());
  return git(root, {"submodule", "update", "--init", "--recursive"}).status();
}

}  // namespace

absl::StatusOr<Checkout> Checkout::create(const std::string& ref) {
  if (!io::find_program("git")) return io::bad_input("--base-ref needs git, which is not in $PATH");
  const auto repository = git(".", {"rev-parse", "--show-toplevel"});
  WEIR_RETURN_IF_ERROR(
      io::with_context("--base-ref needs a git working tree", repository.status()));
  WEIR_ASSIGN_OR_RETURN(const std::string prefix, git(".", {"rev-parse", "--show-prefix"}));
  WEIR_ASSIGN_OR_RETURN(std::string commit, resolve(ref));
  WEIR_ASSIGN_OR_RETURN(io::TempFolder temporary, io::TempFolder::create());
  WEIR_RETURN_IF_ERROR(populate(temporary.path(), *repository, commit));
  Checkout checkout(std::move(temporary));
  checkout.repository_ = *repository;
  checkout.folder_ = io::cat(checkout.temporary_.path(), "/", prefix);
  checkout.commit_ = std::move(commit);
  return checkout;
}

absl::StatusOr<compare::Settings> Checkout::settings(const std::string& path) const {
  std::error_code ignored;
  const fs::path own = fs::absolute(path.empty() ? compare::kSettingsFile : path, ignored);
  // The file itself is not resolved: a change could make it a link to somewhere outside.
  const fs::path inside = fs::relative(own.parent_path(), repository_, ignored) / own.filename();
  if (*inside.begin() == "..") return compare::read_settings(own);
  const fs::path theirs = temporary_.path() / inside;
  if (!fs::exists(theirs, ignored)) return compare::Settings{};
  WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(theirs));
  return compare::parse_settings(text, io::cat("the base's ", inside.lexically_normal().string()));
}

absl::Status run_build(const std::string& command, const std::string& folder,
                       std::string_view what) {
  cli::note(io::cat("Building ", what, ": ", command));
  const auto show = [](std::string_view line) { cli::note(io::cat("  ", line)); };
  WEIR_ASSIGN_OR_RETURN(
      const io::ProcessResult result,
      io::run_process({.arguments = without_git_environment({"sh", "-c", command}),
                       .working_folder = folder,
                       .max_captured_bytes = 4096,
                       .on_output_line = show,
                       .on_error_line = show}));
  if (result.end == io::ProcessResult::End::kStopped) return absl::CancelledError("interrupted");
  if (result.succeeded()) return absl::OkStatus();
  return absl::AbortedError(io::cat("building ", what, " failed: ", describe_failure(result)));
}

}  // namespace weir::tool::gate
