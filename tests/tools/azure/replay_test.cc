#include <filesystem>
#include <map>

#include "tests/tools/azure/samples.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/replay/command.h"

namespace weir::test {
namespace {

std::filesystem::directory_iterator files_in(const std::string& folder) {
  return std::filesystem::directory_iterator(source_path("tests/tools/azure/" + folder));
}

Outcome replayed(const std::string& steps, const std::string& definitions = "{}") {
  const Scratch folder;
  const std::string scenario = R"({"format": 1, "name": "test", "definitions": )" + definitions +
                               R"(, "steps": [{"op": "connect", "client": "a", "session_expiry": 9},
                               {"op": "subscribe", "client": "a", "filter": "#"}, )" +
                               steps + "]}";
  return run_command(tool::replay::replay_command(),
                     {folder.write("s.json", scenario), "--format", "json"});
}

// What client "a" is sent, with ";" after each step that sends. "*" is DUP, and "?" is QoS 0.
std::string sent_to_a(const Json& result) {
  std::string text;
  for (const Json& step : result["steps"].items()) {
    for (const Json& message : step["pushed"]["a"].items()) {
      text += tool::io::cat(message["id"].as_string().value(), message["dup"].is_null() ? "" : "*",
                            message["qos"] == 0 ? "? " : " ");
    }
    if (text.ends_with(' ')) text.back() = ';';
  }
  return text;
}

TEST(MqttReplay, MatchesEveryRecordingOfMosquitto) {
  int count = 0;
  for (const auto& file : files_in("recordings")) {
    EXPECT_EQ(json_of(tool::replay::replay_command(), file.path())["matches"], true) << file.path();
    ++count;
  }
  EXPECT_GE(count, 32);
}

// docs/azure.md gives the rule for each.
TEST(MqttReplay, FollowsTheStatedRulesWhereMosquittoDoesNot) {
  const std::map<std::string, std::string> expected{
      {"message-expiry-behind-window", "first;last;"},
      {"message-expiry-in-flight", "short;short*;"},
      {"overlap", "m;"},
      {"overlap-exact-highest", "m;"},
      {"overlap-wildcard-highest", "m;"},
      {"receive-maximum-overshoot", "m1 m2 m3;m4;m5 m6;m7 m8;"},
      {"resume-smaller-window", "m1 m2 m3 m4;m1* m2*;m3*;m4* m5;m6;"}};
  std::map<std::string, std::string> got;
  for (const auto& file : files_in("differences")) {
    const Outcome outcome =
        run_command(tool::replay::replay_command(), {file.path(), "--format", "json"});
    EXPECT_EQ(outcome.exit_code, 1) << file.path();
    got[file.path().stem()] = sent_to_a(outcome.json());
  }
  EXPECT_EQ(got, expected);
}

TEST(MqttReplay, TheDefinitionsConfigureTheBroker) {
  const Outcome outcome = replayed(
      R"({"op": "disconnect", "client": "a"},
         {"op": "publish", "topic": "t", "id": "m", "repeat": 3},
         {"op": "publish", "topic": "t", "id": "large", "bytes": 100},
         {"op": "connect", "client": "a"})",
      with_clients(R"("maxPacketSizeBytes": 100,
                      "subscriberQueueLimit": {"length": 2, "strategy": "DropOldest"})"));
  const Json result = outcome.json();
  const Json::Array& steps = result["steps"].items();
  EXPECT_EQ(steps.at(3)["outcomes"], Json::array({"success", "success", "success"}));
  EXPECT_EQ(steps.at(3)["evicted"]["a"], Json::array({"m1"}));
  EXPECT_EQ(steps.at(4)["outcomes"], Json::array({"packet_too_large"}));
  EXPECT_EQ(sent_to_a(result), "m2 m3;");
}

TEST(MqttReplay, ABadStepIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"op": "conect", "client": "a"})", R"(did you mean "connect"?)"},
      {R"({"op": "ack", "client": "b"})", R"(steps[2].client: "b" is not connected)"},
      {R"({"op": "ack", "client": "a", "ids": ["x"]})", "no unacknowledged message"},
      {R"({"op": "connect", "client": ""})", "steps[2].client: must have"},
      {R"({"op": "connect", "client": "b", "receive_maximum": 0})", "allowed: 1 to 65535"},
      {R"({"op": "publish", "topic": "t", "id": "m", "qos": 2})", "QoS 2"},
      {R"({"op": "publish", "topic": "t", "id": "m", "repeat": 1e9})", "out of range"},
      {R"({"op": "advance", "ms": 1e18})", "out of range"},
      {"7", "steps[2]: expected an object"}};
  for (const auto& [step, cause] : cases) {
    const Outcome outcome = replayed(step);
    EXPECT_EQ(outcome.exit_code, 2) << step;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace weir::test
