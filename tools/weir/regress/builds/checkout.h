// A commit of the working folder's repository, checked out and built in a temporary folder. The
// user's working tree, index and refs stay as they are.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/files.h"
#include "tools/weir/formats/compare/settings.h"
#include "tools/weir/regress/builds/recipe.h"

namespace weir::tool::gate {

class Checkout {
 public:
  // `commit` is from resolve_commit.
  static absl::StatusOr<Checkout> create(const std::string& commit);

  // As build_programs, in the checkout's counterpart of the working folder.
  absl::StatusOr<FoundPrograms> build(const Recipe& recipe, std::string_view what) const;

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

}  // namespace weir::tool::gate
