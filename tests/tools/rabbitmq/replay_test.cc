#include <filesystem>

#include "tests/support/mutate.h"
#include "tests/tools/rabbitmq/helpers.h"
#include "tools/weir/commands/replay/command.h"

namespace weir::test {
namespace {

const char* const kScenarios = "tests/tools/rabbitmq/scenarios/";

std::string recording(const char* name) {
  return read_file(source_path(cat(kScenarios, name, ".json")));
}

Outcome replay_text(const std::string& scenario, Words flags = {}) {
  const Scratch scratch;
  flags.push_back(scratch.write("scenario.json", scenario));
  return run_command(tool::replay::replay_command(), flags);
}

std::string with_steps(std::string_view steps) {
  return cat(R"({"format": 1, "definitions": )", one_queue(""), R"(, "steps": [)", steps, "]}");
}

TEST(RabbitReplay, EveryRecordingMatchesButTheOneThatRabbitMqLeavesUnspecified) {
  Words differing;
  std::size_t played = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_path(kScenarios))) {
    const Outcome outcome =
        run_command(tool::replay::replay_command(), {file.path(), "--format", "json"});
    EXPECT_EQ(outcome.exit_code, 0) << file.path() << outcome.err;
    if (outcome.json()["matches"] != true) differing.push_back(file.path().stem());
    ++played;
  }
  EXPECT_THAT(differing, ElementsAre("policy-equal-priority"));
  EXPECT_GT(played, 100U);
}

TEST(RabbitReplay, ARecordingOfAnEarlierVersionIsPlayedByItsRules) {
  for (const char* folder :
       {"scenarios-3.10", "scenarios-3.12", "scenarios-3.13", "scenarios-4.1"}) {
    for (const auto& file :
         std::filesystem::directory_iterator(source_path(cat("tests/tools/rabbitmq/", folder)))) {
      const Outcome outcome =
          run_command(tool::replay::replay_command(), {file.path(), "--format", "json"});
      EXPECT_EQ(outcome.json()["matches"], true) << file.path() << outcome.err;
    }
  }
}

TEST(RabbitReplay, FromVersion43ANackDoesNotCountTowardTheDeliveryLimit) {
  const auto ready_after = [](const char* version, const char* step) {
    const std::string scenario = cat(
        R"({"definitions": )",
        one_queue(R"("x-queue-type": "quorum", "x-delivery-limit": 0)",
                  cat(R"("rabbit_version": ")", version, '"')),
        R"(, "steps": [{"op": "publish", "exchange": "", "routing_key": "q", "id": "m", "bytes": 1},
                       {"op": "get", "queue": "q", "count": 1}, {"queue": "q", )",
        step, "}]}");
    return replay_text(scenario, {"--format", "json"}).json()["final"]["q"]["ready"];
  };
  const char* const nack = R"("op": "nack", "ids": ["m"], "requeue": true)";
  EXPECT_EQ(ready_after("4.2.5", nack), Json::array());
  EXPECT_EQ(ready_after("4.3.0", nack),
            Json::array({Json::object({{"id", "m"}, {"redelivered", true}})}));
  EXPECT_EQ(ready_after("4.3.0", R"("op": "reject", "ids": ["m"], "requeue": true)"),
            Json::array());
  EXPECT_EQ(ready_after("4.3.0", R"("op": "disconnect")"), Json::array());
}

TEST(RabbitReplay, AScenarioThatItsBrokerWouldRefuseInPartStillOpens) {
  const Outcome outcome =
      replay_text(cat(R"({"format": 1, "steps": [], "definitions": {"rabbit_version": "3.13.7",
              "queues": [{"name": "q", "type": "quorum", "arguments": {"x-delivery-limit": 1}}], )",
                      policies({policy("p", "q", 0, R"("delivery-limit": -1)")}), "}}"));
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("x-delivery-limit is not for a queue of type classic"));
  EXPECT_THAT(outcome.err, HasSubstr("policy 'p'"));
}

TEST(RabbitReplay, AScenarioWithWhatOnlyVersion43RefusesStillOpens) {
  const Outcome outcome = replay_text(R"({"steps": [], "definitions": {"rabbit_version": "4.3.5",
      "queues": [{"name": "q", "durable": false, "arguments": {"x-queue-version": 1,
                  "x-queue-master-locator": "random", "x-consumer-timeout": "1"}}],
      "parameters": [{"component": "operator_policy", "name": "o", "value": {"pattern": "q",
                      "definition": {"consumer-disconnected-timeout": 1}}}]}})");
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("x-queue-version must be 2"));
  EXPECT_THAT(outcome.err, HasSubstr("operator policy 'o'"));
}

TEST(RabbitReplay, ShowsTheFirstDifferenceEvenIfLaterStepsCanNoLongerRun) {
  std::string scenario = recording("requeue-full-drop-head");
  const std::string limit = "\"x-max-length\": ";
  scenario[scenario.find(limit) + limit.size()] = '0';
  const Outcome outcome = replay_text(scenario);
  EXPECT_EQ(outcome.exit_code, 1) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("differs at step 1"));
  EXPECT_THAT(outcome.out, HasSubstr("steps[0].ready."));
}

TEST(RabbitReplay, NeedsNoExpectation) {
  const Outcome outcome = replay_text(
      as_saved_on_windows(with_steps(
          R"({"op": "publish", "exchange": "", "routing_key": "q", "id": "m", "bytes": 1})")),
      {"--format", "json"});
  EXPECT_EQ(outcome.json()["final"]["q"]["ready"], Json::array({Json::object({{"id", "m"}})}));
}

TEST(RabbitReplay, ABadStepGetsItsPositionAndCause) {
  for (const auto& [step, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"op": "pubish"})", "did you mean \"publish\""},
           {R"({"op": "get", "queue": "r", "count": 1})", "steps[0].queue: no queue named"},
           {R"({"op": "ack", "queue": "q", "ids": ["m"]})", "not an unacked delivery"},
           {R"({"op": "advance", "ms": -1})", "out of range"},
           {R"({"op": "declare_queue", "queue": "s", "arguments": {"x-queue-type": "stream"}})",
            "streams are not modelled"},
       }) {
    const Outcome outcome = replay_text(with_steps(step));
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(RabbitReplay, ASmallFileCannotAskForVastResults) {
  Words queues;
  Words bindings;
  for (int i = 0; i < 30; ++i) {
    queues.push_back(cat(R"({"name": "q)", i, "\"}"));
    bindings.push_back(cat(R"({"source": "amq.fanout", "destination": "q)", i, "\"}"));
  }
  EXPECT_THAT(
      replay_text(
          cat(R"({"definitions": {"queues": [)", tool::io::join(queues, ","), R"(], "bindings": [)",
              tool::io::join(bindings, ","),
              R"(]}, "steps": [{"op": "publish", "exchange": "amq.fanout", "routing_key": "",
                        "id": "m", "bytes": 1, "repeat": 1000000}]})"))
          .err,
      HasSubstr("at most 20,000,000 copies"));
  const Words steps(5000, R"({"op": "declare_queue"})");
  EXPECT_THAT(replay_text(with_steps(tool::io::join(steps, ","))).err,
              HasSubstr("steps times its queues"));
}

TEST(RabbitReplay, ADamagedScenarioIsPlayedOrRefused) {
  const std::string sample = recording("quorum-at-least-once-targets");
  for (std::uint64_t seed = 0; seed < fuzz_rounds(150); ++seed) {
    const Outcome outcome = replay_text(mutate(sample, seed));
    EXPECT_TRUE(outcome.exit_code <= 1 || (outcome.exit_code == 2 && !outcome.err.empty())) << seed;
  }
}

}  // namespace
}  // namespace weir::test
