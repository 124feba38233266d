// The options and the last step that compare, counts and gate share.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/cli/command.h"
#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/formats/compare/settings.h"

namespace weir::tool::compare {

struct JudgingFlags {
  std::string settings;
  std::optional<double> threshold;
  bool force = false;
  bool strict = false;

  void add_to(cli::Command& command);
  // Also --force and --strict, which only timings need.
  void add_with_doubts_to(cli::Command& command);
  // Lets --threshold replace every threshold of the file.
  Settings applied_to(Settings from_file) const;
};

struct OutputFlags {
  std::string format = "table";
  std::string out;
  bool no_step_summary = false;

  void add_to(cli::Command& command);
  // Makes the folder. Fails if a report would replace one of these files.
  absl::Status prepare(const std::vector<std::string>& inputs) const;
};

// Whether this is one of a whole set of reports that publish() left in its folder.
bool is_report(const std::filesystem::path& path);

// Writes every report, whatever the verdicts, and then gives the exit code. An error is passed on,
// once reports that tell of it have replaced any earlier ones. Call OutputFlags::prepare first.
absl::StatusOr<cli::Exit> publish(absl::StatusOr<Comparison> outcome, const OutputFlags& output,
                                  bool strict);

}  // namespace weir::tool::compare
