#include "weir/spdlog_sink.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <sstream>

int main() {
  std::ostringstream file;
  const auto file_sink = std::make_shared<spdlog::sinks::ostream_sink_st>(file);

  auto sink = std::make_shared<weir::SpdlogSink>(
      file_sink, weir::Options{.max_bytes = 8 << 20, .overflow = weir::Overflow::kDropOldest});
  spdlog::logger log("app", sink);
  log.info("listening on port {}", 8080);
  log.flush();  // The line has been written, and file_sink flushed.

  return file.str().ends_with("[app] [info] listening on port 8080\n") ? 0 : 1;
}
