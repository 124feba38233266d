// Runs `weir sweep` in this process, with its output in a scratch folder.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/commands.h"
#include "tests/support/scratch.h"
#include "tools/weir/commands/sweep/command.h"
#include "tools/weir/formats/sweep/result_json.h"

namespace weir::tool::sweep {

class Sweeping : public testing::Test {
 protected:
  // `line` is split at spaces; `more` is passed as it is.
  test::Outcome run(std::string_view line, std::vector<std::string> more = {}) const {
    for (const std::string_view word : io::split(line, ' ')) {
      if (!word.empty()) more.emplace_back(word);
    }
    more.insert(more.end(), {"--out", scratch_.path("out")});
    return test::run_command(sweep_command(), more);
  }

  Result result_of(std::string_view line, std::vector<std::string> more = {}) const {
    const test::Outcome outcome = run(io::cat(line, " --format json"), std::move(more));
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
    return read_result(outcome.json()).value();
  }

  Result simulated(std::string_view line, std::vector<std::string> more = {}) const {
    return result_of(io::cat(line, " --clock virtual"), std::move(more));
  }

  std::string error_of(std::string_view line, std::vector<std::string> more = {}) const {
    const test::Outcome outcome = run(line, std::move(more));
    EXPECT_EQ(outcome.exit_code, 2) << outcome;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  test::Scratch scratch_;  // NOLINT(*-non-private-member-variables-in-classes)
};

}  // namespace weir::tool::sweep
