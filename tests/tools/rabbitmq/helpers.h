#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/commands.h"
#include "tests/support/scratch.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/explain/command.h"

namespace weir::test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using tool::io::cat;
using tool::io::Json;
using Words = std::vector<std::string>;

inline std::string export_path(const char* version) {
  return source_path(cat("tests/tools/rabbitmq/exports/definitions-", version, ".json"));
}

inline Outcome explain_text(const std::string& definitions, Words flags = {}) {
  const Scratch scratch;
  flags.push_back(scratch.write("definitions.json", definitions));
  return run_command(tool::explain::explain_command(), flags);
}

inline Json explain_json(const std::string& definitions, Words flags = {}) {
  flags.insert(flags.end(), {"--format", "json"});
  const Outcome outcome = explain_text(definitions, flags);
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  return outcome.json();
}

inline Json named_in(const Json& list, std::string_view name) {
  for (const Json& item : list.items()) {
    if (item["name"] == name) return item;
  }
  ADD_FAILURE() << "nothing is named " << name;
  return {};
}

// The codes of the warnings and errors.
inline Words warnings_of(const Json& explanation) {
  Words codes;
  for (const Json& finding : explanation["findings"].items()) {
    if (finding["severity"] != "info") codes.emplace_back(*finding["code"].as_string());
  }
  return codes;
}

// A definitions file with the queue "q", and any further members.
inline std::string one_queue(std::string_view arguments, std::string_view rest = "") {
  return cat(R"({"queues": [{"name": "q", "arguments": {)", arguments, "}}]",
             rest.empty() ? "" : ", ", rest, '}');
}

inline std::string policy(std::string_view name, std::string_view pattern, int priority,
                          std::string_view definition) {
  return cat(R"({"name": ")", name, R"(", "pattern": ")", pattern, R"(", "priority": )", priority,
             R"(, "definition": {)", definition, "}}");
}

inline std::string policies(const Words& each) {
  return cat(R"("policies": [)", tool::io::join(each, ", "), ']');
}

}  // namespace weir::test
