// A commit of the working folder's repository, checked out and built in a temporary folder. The
// user's repository and working tree are only read.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/files.h"
#include "tools/weir/formats/compare/settings.h"

namespace weir::tool::gate {

class Checkout {
 public:
  static absl::StatusOr<Checkout> create(const std::string& ref);

  // The checkout's counterpart of the working folder.
  const std::string& folder() const { return folder_; }
  const std::string& commit() const { return commit_; }

  // The commit's own version of the settings at `path`, or the defaults if it has none. A file
  // outside the repository is the same for every commit.
  absl::StatusOr<compare::Settings> settings(const std::string& path) const;

 private:
  explicit Checkout(io::TempFolder temporary) : temporary_(std::move(temporary)) {}

  io::TempFolder temporary_;
  std::string repository_;
  std::string folder_;
  std::string commit_;
};

// Runs a shell command in `folder`, and shows its output as notes. `what` names it in errors.
absl::Status run_build(const std::string& command, const std::string& folder,
                       std::string_view what);

}  // namespace weir::tool::gate
