#include "tools/weir/regress/builds/checkout.h"

#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/regress/builds/git.h"

namespace weir::tool::gate {
namespace {

namespace fs = std::filesystem;

// Where the repository at `source` keeps something of its own, such as "objects".
absl::StatusOr<std::string> git_path(const std::string& source, const std::string& name) {
  WEIR_ASSIGN_OR_RETURN(const std::string path, git(source, {"rev-parse", "--git-path", name}));
  return (fs::path(source) / path).string();
}

// A repository of its own, for builds that ask git for their version. It borrows the objects and,
// unlike a worktree, leaves nothing behind in the user's.
absl::Status make_repository(const std::string& root, const std::string& source,
                             const std::string& commit) {
  WEIR_ASSIGN_OR_RETURN(const std::string hash, git(source, {"rev-parse", "--show-object-format"}));
  WEIR_RETURN_IF_ERROR(run_git({"GIT_DEFAULT_REF_FORMAT=files", "git", "init", "--quiet",
                                "--object-format=" + hash, root})
                           .status());
  WEIR_ASSIGN_OR_RETURN(const std::string objects, git_path(source, "objects"));
  WEIR_RETURN_IF_ERROR(
      io::write_atomically(root + "/.git/objects/info/alternates", objects + "\n"));
  WEIR_ASSIGN_OR_RETURN(const std::string shallow, git_path(source, "shallow"));
  if (const auto ends = io::read_bytes(shallow); ends.ok()) {
    WEIR_RETURN_IF_ERROR(io::write_atomically(root + "/.git/shallow", *ends));
  }
  if (const auto tags = git(source, {"show-ref", "--tags"}); tags.ok()) {
    WEIR_RETURN_IF_ERROR(io::write_atomically(root + "/.git/packed-refs", *tags + "\n"));
  }
  WEIR_RETURN_IF_ERROR(git(root, {"update-ref", "--no-deref", "HEAD", commit}).status());
  // Submodules may be named relative to the origin.
  const std::string origin = git(source, {"remote", "get-url", "origin"}).value_or(source);
  return git(root, {"remote", "add", "origin", origin}).status();
}

// Where large files are fetched by hand, a checkout has only pointers. Those at hand are filled in.
absl::Status fill_in_large_files(const std::string& root, const std::string& source) {
  WEIR_ASSIGN_OR_RETURN(const std::string common, git(source, {"rev-parse", "--git-common-dir"}));
  const fs::path store = fs::path(source) / common / "lfs";
  std::error_code ignored;
  if (!fs::exists(store, ignored) || !io::find_program("git-lfs")) return absl::OkStatus();
  return git(root, {"-c", "lfs.storage=" + store.string(), "-c",
                    "filter.lfs.clean=git-lfs clean -- %f", "lfs", "checkout"})
      .status();
}

struct Submodule {
  std::string path;
  std::string commit;
};

absl::StatusOr<std::vector<Submodule>> submodules_of(const std::string& root) {
  std::vector<Submodule> submodules;
  if (std::error_code ignored; !fs::exists(root + "/.gitmodules", ignored)) return submodules;
  WEIR_ASSIGN_OR_RETURN(const std::string entries, git(root, {"ls-files", "--stage", "-z"}));
  // Each is "MODE HASH STAGE\tPATH".
  for (const std::string_view entry : io::split(entries, '\0')) {
    if (!entry.starts_with("160000 ")) continue;
    submodules.push_back(
        {std::string(entry.substr(entry.find('\t') + 1)), std::string(io::split(entry, ' ')[1])});
  }
  return submodules;
}

// The user's own checkout of a submodule, which may have moved since, if it has the commit.
std::optional<std::string> find_at_hand(const std::string& source, const Submodule& wanted) {
  const auto has_it = [&](const Submodule& own) {
    const std::string folder = io::cat(source, "/", own.path);
    std::error_code ignored;
    return fs::exists(folder + "/.git", ignored) &&
           git(folder, {"cat-file", "-e", wanted.commit}).ok();
  };
  if (has_it(wanted)) return io::cat(source, "/", wanted.path);
  for (const Submodule& own : submodules_of(source).value_or(std::vector<Submodule>())) {
    if (has_it(own)) return io::cat(source, "/", own.path);
  }
  return std::nullopt;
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
  WEIR_RETURN_IF_ERROR(fill_in_large_files(root, source));
  WEIR_ASSIGN_OR_RETURN(const std::vector<Submodule> submodules, submodules_of(root));
  for (const Submodule& submodule : submodules) {
    const std::string what = "the submodule " + submodule.path;
    if (const auto own = find_at_hand(source, submodule)) {
      WEIR_RETURN_IF_ERROR(io::with_context(
          what, populate(io::cat(root, "/", submodule.path), *own, submodule.commit)));
      continue;
    }
    const absl::Status fetched =
        git(root, {"submodule", "update", "--init", "--recursive", "--", submodule.path}).status();
    if (absl::IsCancelled(fetched)) return fetched;
    // The build will say whether it needs it.
    if (!fetched.ok()) cli::warn(io::cat(what, " is left empty: ", io::message_of(fetched)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Checkout> Checkout::create(const std::string& commit) {
  WEIR_ASSIGN_OR_RETURN(const std::string repository, git(".", {"rev-parse", "--show-toplevel"}));
  WEIR_ASSIGN_OR_RETURN(const std::string prefix, git(".", {"rev-parse", "--show-prefix"}));
  WEIR_ASSIGN_OR_RETURN(io::TempFolder temporary, io::TempFolder::create());
  Checkout checkout(std::move(temporary));
  // One level down, so that a build into ../build stays in the temporary folder too.
  checkout.root_ = fs::path(checkout.temporary_.path()) / "source";
  WEIR_RETURN_IF_ERROR(
      io::with_context("cannot check out " + commit, populate(checkout.root_, repository, commit)));
  checkout.repository_ = repository;
  checkout.folder_ = io::cat(checkout.root_, "/", prefix);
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
  const fs::path theirs = root_ / inside;
  if (!fs::exists(theirs, ignored)) return compare::Settings{};
  WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(theirs));
  return compare::parse_settings(text, io::cat("the base's ", inside.lexically_normal().string()));
}

absl::StatusOr<FoundPrograms> Checkout::build(const Recipe& recipe, std::string_view what) const {
  WEIR_ASSIGN_OR_RETURN(FoundPrograms found, build_programs(recipe, folder_, what));
  std::error_code ignored;
  const std::string inside = fs::canonical(temporary_.path(), ignored).string() + "/";
  for (const ProgramFile& file : found.files) {
    if (fs::canonical(file.path, ignored).string().starts_with(inside)) continue;
    return io::bad_input(file.name,
                         " lies outside the checkout, so all commits would run one file; build "
                         "inside the working tree, or beside it");
  }
  return found;
}

}  // namespace weir::tool::gate
