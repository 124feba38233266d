#include "bench/program/line_reporter.h"

#include <ostream>
#include <string>

namespace weir::bench {

bool LineReporter::ReportContext(const Context& context) {
  json_.ReportContext(context);
  text_ << "]}";
  flush_line();
  return true;
}

void LineReporter::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    json_.ReportRuns({run});
    flush_line();
  }
}

void LineReporter::Finalize() {
  for (const auto& [key, value] : closing_context_()) benchmark::AddCustomContext(key, value);
  ReportContext(Context());
}

void LineReporter::flush_line() {
  std::string line = text_.str();
  text_.str("");
  std::erase(line, '\n');
  GetOutputStream() << line.substr(line.find('{')) << std::endl;
}

}  // namespace weir::bench
