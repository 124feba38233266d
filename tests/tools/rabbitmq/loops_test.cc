// Loops of dead letters are reported where they lose messages, and only there.
#include "tests/tools/rabbitmq/helpers.h"

namespace weir::test {
namespace {

const std::string kExpiring = R"("x-message-ttl": 500)";
const std::string kEvicting = R"("x-max-length": 1)";
const std::string kKeeping = R"("x-max-length": 1, "x-overflow": "reject-publish")";

std::string dead_lettering(std::string_view name, std::string_view arguments,
                           std::string_view exchange, std::string_view key = "") {
  return cat(R"({"name": ")", name, R"(", "arguments": {)", arguments,
             R"(, "x-dead-letter-exchange": ")", exchange, '"',
             key.empty() ? "" : cat(R"(, "x-dead-letter-routing-key": ")", key, '"'), "}}");
}

std::string bound(std::string_view exchange, std::string_view key, std::string_view queue) {
  return cat(R"({"source": ")", exchange, R"(", "routing_key": ")", key, R"(", "destination": ")",
             queue, "\"}");
}

std::string topology(const Words& queues, const Words& bindings = {}) {
  return cat(R"({"exchanges": [{"name": "delayed", "type": "x-delayed-message"}], "queues": [)",
             tool::io::join(queues, ","), R"(], "bindings": [)", tool::io::join(bindings, ","),
             "]}");
}

std::string retrying(std::string_view jobs, std::string_view wait = kExpiring) {
  return topology(
      {dead_lettering("jobs", jobs, "", "wait"), dead_lettering("wait", wait, "", "jobs")});
}

Words cycles_in(const std::string& definitions, const Words& flags = {}) {
  const Json json = explain_json(definitions, flags);
  EXPECT_THAT(warnings_of(json), Not(Contains("routes-not-followed")));
  Words messages;
  for (const Json& finding : json["findings"].items()) {
    if (finding["code"] == "dead-letter-cycle")
      messages.emplace_back(*finding["message"].as_string());
  }
  return messages;
}

TEST(RabbitLoops, EveryDeathButARejectionClosesALoop) {
  for (const auto& [jobs, cause] : std::vector<std::pair<std::string, std::string>>{
           {kExpiring, "TTL"},
           {kEvicting, "overflow"},
           {R"("x-max-length-bytes": 1, "x-overflow": "reject-publish-dlx")", "overflow"},
           {R"("x-queue-type": "quorum")", "delivery-limit"},
           {kExpiring + R"(, "x-max-priority": 5)", "TTL"},
       }) {
    EXPECT_THAT(cycles_in(retrying(jobs)),
                ElementsAre(HasSubstr(
                    cat("'jobs' by ", cause, " and 'wait' by TTL is routed back to 'jobs'"))));
  }
  EXPECT_THAT(
      cycles_in(retrying(kExpiring, kKeeping + ", " + kExpiring + R"(, "x-queue-type": "quorum",
                                 "x-dead-letter-strategy": "at-least-once")")),
      ElementsAre(HasSubstr("it is held there")));
}

TEST(RabbitLoops, ALoopThatOnlyRejectionsEnterLosesNothing) {
  EXPECT_THAT(cycles_in(retrying(kKeeping)), IsEmpty());
  EXPECT_THAT(cycles_in(retrying(R"("x-queue-type": "quorum", "x-delivery-limit": -1)")),
              IsEmpty());
}

TEST(RabbitLoops, AMessageKeepsItsKeyOnTheWay) {
  const Words queues{
      dead_lettering("wait", kExpiring, "amq.topic"), dead_lettering("a", kEvicting, "amq.fanout"),
      dead_lettering("b", kKeeping, "amq.fanout"), dead_lettering("c", kExpiring, "amq.fanout")};
  EXPECT_THAT(
      cycles_in(topology(queues, {bound("amq.fanout", "", "wait"), bound("amq.topic", "a.#", "a"),
                                  bound("amq.topic", "also.a", "a"), bound("amq.topic", "b.*", "b"),
                                  bound("amq.topic", "c", "c")})),
      ElementsAre(HasSubstr("'a' by overflow and 'wait'"), HasSubstr("'c' by TTL and 'wait'")));
}

TEST(RabbitLoops, AReturnUnderAnotherKeyIsACycleToo) {
  EXPECT_THAT(
      cycles_in(topology({dead_lettering("wait", kExpiring, "", "jobs"),
                          dead_lettering("jobs", kExpiring, "amq.direct")},
                         {bound("amq.topic", "k", "jobs"), bound("amq.direct", "k", "wait")})),
      ElementsAre(HasSubstr("back to 'jobs'")));
}

TEST(RabbitLoops, ACopyThatMaySurviveIsNoLoss) {
  const auto beside_the_loop = [](const std::string& side,
                                  std::string_view exchange = "amq.fanout") {
    return cycles_in(
        topology({dead_lettering("jobs", kExpiring, "", "wait"),
                  dead_lettering("wait", kExpiring, exchange), side, R"({"name": "parked"})"},
                 {bound(exchange, "wait", "jobs"), bound(exchange, "wait", "side")}));
  };
  EXPECT_THAT(beside_the_loop(R"({"name": "side"})"), IsEmpty());
  EXPECT_THAT(beside_the_loop(dead_lettering("side", kExpiring, "", "parked")), IsEmpty());
  EXPECT_THAT(beside_the_loop(dead_lettering("side", kExpiring, "delayed")), IsEmpty());
  EXPECT_EQ(beside_the_loop(dead_lettering("side", kExpiring, "", "jobs")).size(), 1U);
}

TEST(RabbitLoops, AChosenQueueIsToldOnlyOfItsOwn) {
  const std::string definitions = topology({dead_lettering("before", kExpiring, "", "jobs"),
                                            dead_lettering("jobs", kExpiring, "", "wait"),
                                            dead_lettering("wait", kExpiring, "", "jobs")});
  EXPECT_EQ(cycles_in(definitions).size(), 1U);
  EXPECT_THAT(cycles_in(definitions, {"--queue", "wait"}),
              ElementsAre(HasSubstr("back to 'wait'")));
  EXPECT_THAT(cycles_in(definitions, {"--queue", "before"}), IsEmpty());
}

TEST(RabbitLoops, ALongRingIsOneFindingAndALongChainIsNone) {
  constexpr int kQueues = 4000;  // Following each from its start would spend the routes.
  Words queues;
  for (int i = 1; i < kQueues; ++i)
    queues.push_back(dead_lettering(cat(i), kExpiring, "", cat(i + 1)));
  EXPECT_THAT(cycles_in(topology(queues)), IsEmpty());
  queues.push_back(dead_lettering(cat(kQueues), kExpiring, "", "1"));
  EXPECT_THAT(cycles_in(topology(queues)), ElementsAre(HasSubstr("and 3,995 more")));
}

}  // namespace
}  // namespace weir::test
