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

absl::StatusOr<std::string> run_git(const std::vector<std::string>& command) {
  WEIR_ASSIGN_OR_RETURN(
      const io::ProcessResult result,
      io::run_process({.arguments = without_git_environment(command), .guarded = true}));
  if (result.end == io::ProcessResult::End::kStopped) return absl::CancelledError("interrupted");
  if (!result.succeeded()) return io::bad_input("git: ", describe_failure(result));
  return std::string(io::trim(result.output));
}

// A repository of its own, for builds that ask git for their version. It borrows the objects and,
// unlike a worktree, leaves nothing behind in the user's.
absl::Status make_repository(const std::string& root, const std::string& source,
                             const std::string& commit) {
  constexpr std::size_t kSha256Digits = 64;
  std::vector<std::string> init{"init", "--quiet"};
  if (commit.size() == kSha256Digits) init.emplace_back("--object-format=sha256");
  WEIR_RETURN_IF_ERROR(git(root, init).status());
  WEIR_ASSIGN_OR_RETURN(const std::string objects,
                        git(source, {"rev-parse", "--git-path", "objects"}));
  WEIR_RETURN_IF_ERROR(io::write_atomically(root + "/.git/objects/info/alternates",
                                            (fs::path(source) / objects).string() + "\n"));
  WEIR_RETURN_IF_ERROR(io::write_atomically(root + "/.git/shallow", commit + "\n"));
  WEIR_RETURN_IF_ERROR(git(root, {"update-ref", "--no-deref", "HEAD", commit}).status());
  // Submodules may be named relative to the origin.
  const std::string origin = git(source, {"remote", "get-url", "origin"}).value_or(source);
  return git(root, {"remote", "add", "origin", origin}).status();
}

absl::Status populate(const std::string& root, const std::string& source,
                      const std::string& commit) {
  WEIR_RETURN_IF_ERROR(make_repository(root, source, commit));
  // The user's repository writes the files: only it knows its filters, such as Git LFS, and where
  // to fetch what a partial clone lacks.
  WEIR_RETURN_IF_ERROR(
      run_git({"GIT_INDEX_FILE=" + root + "/.git/index", "git", "-C", source, "--work-tree", root,
               "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c",
               "core.fsmonitor=false", "-c", "core.hooksPath=" + root + "/.git/hooks", "read-tree",
               "--reset", "-u", "--no-recurse-submodules", commit})
          .status());
  std::error_code ignored;
  if (!fs::exists(root + "/.gitmodules", ignored)) return absl::OkStatus();
  WEIR_ASSIGN_OR_RETURN(const std::string entries, git(root, {"ls-files", "--stage", "-z"}));
  // Each is "MODE HASH STAGE\tPATH".
  for (const std::string_view entry : io::split(entries, '\0')) {
    if (!entry.starts_with("160000 ")) continue;
    const std::string pinned(io::split(entry, ' ')[1]);
    const std::string path(entry.substr(entry.find('\t') + 1));
    const std::string own = io::cat(source, "/", path);
    const bool at_hand =
        fs::exists(own + "/.git", ignored) && git(own, {"cat-file", "-e", pinned}).ok();
    WEIR_RETURN_IF_ERROR(io::with_context(
        "the submodule " + path,
        at_hand
            ? populate(io::cat(root, "/", path), own, pinned)
            : git(root, {"submodule", "update", "--init", "--recursive", "--", path}).status()));
  }
  return absl::OkStatus();
}

}  // namespace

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

absl::StatusOr<Checkout> Checkout::create(const std::string& commit) {
  WEIR_ASSIGN_OR_RETURN(const std::string repository, git(".", {"rev-parse", "--show-toplevel"}));
  WEIR_ASSIGN_OR_RETURN(const std::string prefix, git(".", {"rev-parse", "--show-prefix"}));
  WEIR_ASSIGN_OR_RETURN(io::TempFolder temporary, io::TempFolder::create());
  WEIR_RETURN_IF_ERROR(io::with_context("cannot check out " + commit,
                                        populate(temporary.path(), repository, commit)));
  Checkout checkout(std::move(temporary));
  checkout.repository_ = repository;
  checkout.folder_ = io::cat(checkout.temporary_.path(), "/", prefix);
  return checkout;
}

absl::StatusOr<compare::Settings> Checkout::settings(const std::string& path) const {
  std::error_code ignored;
  const fs::path own = fs::absolute(path.empty() ? compare::kSettingsFile : path, ignored);
  // Links inside the repository are not followed: a change could point one anywhere.
  fs::path inside = "..";
  for (fs::path above = own.lexically_normal(); above.has_relative_path();) {
    above = above.parent_path();
    if (fs::equivalent(above, repository_, ignored)) {
      inside = own.lexically_normal().lexically_relative(above);
    }
  }
  if (*inside.begin() == "..") return compare::read_settings(own);
  const fs::path theirs = temporary_.path() / inside;
  if (!fs::exists(theirs, ignored)) return compare::Settings{};
  WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(theirs));
  return compare::parse_settings(text, io::cat("the base's ", inside.lexically_normal().string()));
}

Recipe Recipe::completed_by(const compare::Settings& settings) const {
  return {build.empty() ? settings.build : build, program.empty() ? settings.program : program};
}

absl::StatusOr<std::string> build_program(const Recipe& recipe, const std::string& folder,
                                          std::string_view what) {
  if (recipe.build.empty() || recipe.program.empty()) {
    return io::bad_input("building a commit needs --build and --program, or `build` and `program` ",
                         "in ", compare::kSettingsFile);
  }
  // Otherwise both sides would run the same file, and every change would pass.
  if (fs::path(recipe.program).is_absolute()) {
    return io::bad_input(recipe.program, ": give it relative to the working folder");
  }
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
  auto found = locate_program(fs::path(folder) / recipe.program);
  if (found.ok()) return found;
  return absl::NotFoundError(
      io::cat("after building ", what, ": ", io::message_of(found.status())));
}

}  // namespace weir::tool::gate
