#include "tools/weir/base/cli/output_folder.h"

#include <algorithm>
#include <filesystem>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::cli {

bool says_interrupted(const io::Json& record) {
  return record["interrupted"].as_bool().value_or(false);
}

absl::Status OutputFolder::prepare(const std::vector<std::string>& inputs) const {
  std::vector<std::string> outputs;
  for (const auto* names : {&records, &others}) {
    for (const std::string& name : *names) {
      outputs.push_back(io::cat(path, '/', name));
      outputs.push_back(io::cat(path, '/', subfolder, '/', name));
    }
  }
  WEIR_RETURN_IF_ERROR(io::protect_inputs(inputs, outputs));
  return io::make_output_folder(path);
}

std::string OutputFolder::place_for(bool partial) const {
  // A file that cannot be read may be complete, and so counts.
  const auto is_complete = [&](const std::string& name) {
    const std::string file = io::cat(path, '/', name);
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return false;
    const absl::StatusOr<io::Json> record = io::read_json(file);
    return !record.ok() || !ended_early(*record);
  };
  if (!partial || std::ranges::none_of(records, is_complete)) return path;
  std::string aside = io::cat(path, '/', subfolder);
  note(io::cat("The complete output in ", path, " is kept; that of this run goes into ", aside));
  return aside;
}

}  // namespace weir::tool::cli
