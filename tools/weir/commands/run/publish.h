// Saves and prints the results of weir run and weir merge.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/cli/command.h"
#include "tools/weir/base/io/json.h"

namespace weir::tool::run {

struct Output {
  std::string folder = "weir-results";
  std::string format = "table";
  std::string subject{};
  bool all_rows = false;
  bool leading_rows = false;  // The user chose the cases, and so wants to see them.

  void add_to(cli::Command& command);
  // Makes the folder, and fails if saving would replace one of `inputs`. Call it before any work.
  [[nodiscard]] absl::Status prepare(const std::vector<std::string>& inputs) const;
};

// Incomplete results go to the folder `incomplete` below the output's, if that holds complete ones.
absl::StatusOr<cli::Exit> publish(io::Json document, const Output& output);

}  // namespace weir::tool::run
