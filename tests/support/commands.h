// Runs commands as a user would, and keeps what they print.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "tools/weir/base/cli/command.h"
#include "tools/weir/base/io/json.h"

namespace weir::test {

struct Outcome {
  int exit_code = -1;
  std::string out;
  std::string err;

  // Standard output as strict JSON. Throws if it is not.
  tool::io::Json json() const;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// In this process: run_command(compare_command(), {base, candidate, "--format", "json"}).
Outcome run_command(tool::cli::Command command, const std::vector<std::string>& arguments);

// The built weir, in a child process. The test must name `weir` among its PROGRAMS.
Outcome run_weir(const std::vector<std::string>& arguments, const std::string& folder = "");

// The path of a built program, such as "weir-bench".
std::string program_path(const std::string& name);

}  // namespace weir::test
