// The folder that --out names. The output of a run that ended early never replaces complete output
// there: it goes into a subfolder.
#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>

#include "tools/weir/base/io/json.h"

namespace weir::tool::cli {

// Whether the member "interrupted" is true.
bool says_interrupted(const io::Json& record);

struct OutputFolder {
  std::string path{};
  std::vector<std::string> records{};  // The JSON files, which say if their run ended early.
  std::vector<std::string> others{};
  std::string subfolder = "interrupted";
  bool (*ended_early)(const io::Json& record) = says_interrupted;

  // Fails if a file would replace one of `inputs`, or cannot be written. Call this before any work.
  absl::Status prepare(const std::vector<std::string>& inputs) const;
  // The folder to write into, with a note to the user if that is the subfolder.
  std::string place_for(bool partial) const;
};

}  // namespace weir::tool::cli
