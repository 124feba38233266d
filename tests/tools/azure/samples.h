// The sample configurations, and settings written in a test.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/support/commands.h"
#include "tests/support/scratch.h"

namespace weir::test {

using Flags = std::vector<std::string>;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using tool::io::Json;

inline const std::string kOneChain = "01-flat-drop-oldest-one-chain.json";
inline const std::string kNoStrategy = "02-flat-length-without-strategy.json";
inline const std::string kDiskBuffer = "03-flat-disk-buffer.json";
inline const std::string kArm = "04-arm-properties-partitions.json";
inline const std::string kKubernetes = "05-k8s-broker.yaml";
inline const std::string kPreview = "06-k8s-preview-v1beta1.yaml";

inline std::string sample(const std::string& name) {
  return source_path("tests/tools/azure/samples/" + name);
}

inline std::string with_clients(const std::string& members) {
  return R"({"advanced": {"clients": {)" + members + "}}}";
}

// Of a command that must succeed.
inline Json json_of(tool::cli::Command command, const std::string& path, Flags flags = {}) {
  flags.insert(flags.end(), {path, "--format", "json"});
  const Outcome outcome = run_command(std::move(command), flags);
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  return outcome.json();
}

}  // namespace weir::test
