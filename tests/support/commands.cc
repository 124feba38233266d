#include "tests/support/commands.h"

#include <gtest/gtest.h>

#include <stdexcept>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/process.h"

namespace weir::test {
namespace {

template <class T>
T value_or_throw(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

}  // namespace

tool::io::Json Outcome::json() const {
  return value_or_throw(tool::io::parse_json(out, "standard output"));
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit code " << outcome.exit_code << "\n--- output\n"
                << outcome.out << "--- errors\n"
                << outcome.err;
}

Outcome run_command(tool::cli::Command command, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {command.name()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  tool::cli::Command program("weir", "");
  program.subcommand(std::move(command));

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int exit_code = tool::cli::run_program(program, words);
  return {exit_code, testing::internal::GetCapturedStdout(),
          testing::internal::GetCapturedStderr()};
}

Outcome run_weir(const std::vector<std::string>& arguments, const std::string& folder) {
  tool::io::ProcessOptions options{.arguments = {program_path("weir")}, .working_folder = folder};
  options.arguments.insert(options.arguments.end(), arguments.begin(), arguments.end());
  tool::io::ProcessResult result = value_or_throw(tool::io::run_process(options));
  return {result.exit_code, std::move(result.output), std::move(result.errors)};
}

std::string program_path(const std::string& name) { return WEIR_PROGRAM_DIR "/" + name; }

}  // namespace weir::test
