#include "tools/weir/commands/sweep/output.h"

#include <array>
#include <filesystem>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/sweep/result_json.h"
#include "tools/weir/report/report.h"

namespace weir::tool::sweep {
namespace {

using Path = std::filesystem::path;

constexpr const char* kSweepFile = "sweep.json";
constexpr const char* kAsideFolder = "interrupted";
constexpr std::array kReportFiles{"report.html", "report.md", "report.csv"};

absl::Status check_is_no_input(const Path& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (!std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) continue;
    return io::bad_input("--out: writing ", output.string(), " would overwrite the input ", input,
                         "; choose another folder");
  }
  return absl::OkStatus();
}

bool holds_complete_sweep(const Path& folder) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(folder / kSweepFile, absent)) return false;
  const absl::StatusOr<io::Json> saved = io::read_json(folder / kSweepFile);
  return !saved.ok() || !(*saved)["interrupted"].as_bool().value_or(false);
}

}  // namespace

absl::Status prepare_output(const std::string& folder, const std::vector<std::string>& inputs) {
  WEIR_RETURN_IF_ERROR(io::make_output_folder(folder));
  for (const Path& place : {Path(folder), Path(folder) / kAsideFolder}) {
    WEIR_RETURN_IF_ERROR(check_is_no_input(place / kSweepFile, inputs));
    for (const char* name : kReportFiles)
      WEIR_RETURN_IF_ERROR(check_is_no_input(place / name, inputs));
  }
  return absl::OkStatus();
}

absl::Status save(const Result& result, const std::string& folder) {
  Path place = folder;
  if (result.interrupted && holds_complete_sweep(place)) {
    cli::note(io::cat("The complete sweep in ", folder, " is kept."));
    place /= kAsideFolder;
  }
  WEIR_RETURN_IF_ERROR(io::write_atomically(place / kSweepFile, io::write_json(to_json(result))));
  for (const char* name : kReportFiles) {
    WEIR_RETURN_IF_ERROR(report::write_report({place / kSweepFile}, place / name));
  }
  cli::note(io::cat("Wrote ", (place / kReportFiles[0]).string(),
                    ", with report.md, report.csv and sweep.json beside it."));
  return absl::OkStatus();
}

}  // namespace weir::tool::sweep
