// Reads what the kernel says in /proc and /sys.
#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include "absl/strings/ascii.h"

namespace weir::bench {

// Empty if the file cannot be read.
inline std::string system_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::string(absl::StripAsciiWhitespace(text.str()));
}

}  // namespace weir::bench
