#include "tools/weir/commands/sweep/output.h"

#include <array>
#include <filesystem>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/output_folder.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/sweep/result_json.h"
#include "tools/weir/report/report.h"

namespace weir::tool::sweep {
namespace {

using Path = std::filesystem::path;

constexpr const char* kSweepFile = "sweep.json";
constexpr std::array kReportFiles{"report.html", "report.md", "report.csv"};

cli::OutputFolder folder_at(const std::string& path) {
  return {path, {kSweepFile}, {kReportFiles.begin(), kReportFiles.end()}};
}

}  // namespace

absl::Status prepare_output(const std::string& folder, const std::vector<std::string>& inputs) {
  return folder_at(folder).prepare(inputs);
}

absl::Status save(const Result& result, const std::string& folder) {
  const Path place = folder_at(folder).place_for(result.interrupted);
  WEIR_RETURN_IF_ERROR(io::write_atomically(place / kSweepFile, io::write_json(to_json(result))));
  for (const char* name : kReportFiles) {
    WEIR_RETURN_IF_ERROR(report::write_report({place / kSweepFile}, place / name));
  }
  cli::note(io::cat("Wrote ", (place / kReportFiles[0]).string(),
                    ", with report.md, report.csv and sweep.json beside it."));
  return absl::OkStatus();
}

}  // namespace weir::tool::sweep
