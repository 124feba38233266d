// A commit of the working folder's repository, checked out and built in a temporary folder. The
// user's working tree, index and refs stay as they are.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/files.h"
#include "tools/weir/formats/compare/settings.h"

namespace weir::tool::gate {

// What git prints, without the white space at either end.
absl::StatusOr<std::string> git(const std::string& folder, std::vector<std::string> arguments);

// The full hash of `ref`, which the user gave for `option`.
absl::StatusOr<std::string> resolve_commit(const std::string& ref, std::string_view option);

struct Recipe {
  std::string build{};    // A shell command.
  std::string program{};  // What it builds, relative to the folder that it runs in.

  // With what it lacks taken from the settings.
  Recipe completed_by(const compare::Settings& settings) const;
  friend bool operator==(const Recipe&, const Recipe&) = default;
};

class Checkout {
 public:
  // `commit` is from resolve_commit.
  static absl::StatusOr<Checkout> create(const std::string& commit);

  // As build_program, in the checkout's counterpart of the working folder.
  absl::StatusOr<std::string> build(const Recipe& recipe, std::string_view what) const;

  // The commit's own version of the settings at `path`, or the defaults if it has none. A file
  // outside the repository is the same for every commit.
  absl::StatusOr<compare::Settings> settings(const std::string& path) const;

 private:
  explicit Checkout(io::TempFolder temporary) : temporary_(std::move(temporary)) {}

  io::TempFolder temporary_;
  std::string repository_;  // The user's.
  std::string root_;
  std::string folder_;
};

// Builds in `folder`, shows the output as notes, and gives the program's path. `what` names it in
// errors. A build that fails is kAborted, and one that makes no such program is kNotFound.
absl::StatusOr<std::string> build_program(const Recipe& recipe, const std::string& folder,
                                          std::string_view what);

}  // namespace weir::tool::gate
