#include "tools/weir/report/report.h"

#include <fstream>

namespace weir::tool::report {

absl::Status write_report(const std::vector<std::filesystem::path>& /*inputs*/,
                          const std::filesystem::path& out) {
  std::ofstream page(out);
  page << "<!doctype html><title>weir</title><p>The report is not drawn yet.\n";
  return page ? absl::OkStatus() : absl::UnavailableError("cannot write " + out.string());
}

}  // namespace weir::tool::report
