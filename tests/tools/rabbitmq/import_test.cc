// weir explain reads a file as an import into its version of RabbitMQ would.
#include <algorithm>
#include <tuple>

#include "tests/tools/rabbitmq/helpers.h"

namespace weir::test {
namespace {

const std::string kBounded = R"("x-max-length": 3, "x-overflow": "reject-publish")";
const std::string kQuorum = kBounded + R"(, "x-queue-type": "quorum")";

std::string of_version(std::string_view version, const std::string& definitions) {
  return cat(R"({"rabbit_version": ")", version, "\", ", definitions.substr(1));
}

std::string operator_policy(std::string_view definition) {
  return cat(R"("parameters": [{"component": "operator_policy", "name": "o", "value": )",
             policy("o", "^q$", 0, definition), "}]");
}

Json setting_of(const Json& explanation, const char* key) {
  return named_in(explanation["queues"], "q")["effective"][key];
}

TEST(RabbitImport, WhatTheBrokerIgnoresIsIgnoredAndReported) {
  for (
      const std::string& definitions : {
          cat(R"({"queues": [{"name": "q", "type": "quorum", "arguments": {)", kBounded, "}}]}"),
          cat(R"({"queues": [{"name": "q", "x-max-length": 1, "arguments": {)", kBounded, "}}]}"),
          one_queue(kBounded, R"("vhosts": [{"name": "/", "default_queue_type": "quorum"}])"),
          one_queue(kBounded, R"("default_queue_type": "quorum")"),
          one_queue(kBounded, R"("metadata": {"default_queue_type": "quorum"})"),
          of_version(
              "3.10.8",
              one_queue(
                  kBounded,
                  R"("vhosts": [{"name": "/", "metadata": {"default_queue_type": "quorum"}}])")),
          one_queue(kBounded + R"(, "max-length": 1)"),
          one_queue(kBounded + R"(, "x-max-lenght-bytes": 1)"),
          one_queue(
              kBounded,
              R"("exchanges": [{"name": "x", "type": "fanout", "arguments": {"x-alternate-exchange": "y"}}])"),
          cat(R"({"queues": [{"name": "q", "arguments": {)", kBounded, R"(}}, {"name": "q"}]})"),
          cat(R"({"queues": [{"name": "q", "arguments": {)", kBounded, R"(}}, {"name": ""}]})"),
      }) {
    const Json json = explain_json(definitions, {"--publish", "10"});
    EXPECT_EQ(json["trial"]["delivered"], 3) << definitions;
    EXPECT_THAT(warnings_of(json), ElementsAre("setting-ignored")) << definitions;
  }
}

TEST(RabbitImport, WhatTheBrokerAcceptsGetsNoFinding) {
  const std::string queue = cat(R"({"name": "q", "arguments": {)", kBounded, "}}");
  const std::string cap = policy("p", R"(^[\\w-.]+$)", 0, R"("max-length": 2)");
  for (const std::string& definitions : {
           cat(R"({"queues": [)", queue, ',', queue, "], ", policies({cap, cap}), '}'),
           one_queue(kBounded, operator_policy(R"("queue-master-locator": "random")")),
           one_queue(kBounded,
                     policies({policy("p", "^q$", 0, R"("federation-upstream-set": "all")")})),
           of_version(
               "3.13.7",
               one_queue(kBounded, operator_policy(R"("ha-mode": "exactly", "ha-params": 2)"))),
           of_version(
               "4.3.1",
               one_queue(kBounded, policies({policy("p", "^q$", 0, R"("delayed-retry-min": 5)")}))),
       }) {
    EXPECT_THAT(warnings_of(explain_json(definitions)), IsEmpty()) << definitions;
  }
}

TEST(RabbitImport, WhatTheBrokerRefusesIsAnErrorAndTheRestIsStillExplained) {
  const auto with_policy = [](std::string_view definition) {
    return one_queue(kBounded, policies({policy("p", "^q$", 0, definition)}));
  };
  for (const std::string& definitions : {
           one_queue(kBounded + R"(, "x-delivery-limit": 5)"),
           one_queue(kQuorum + R"(, "x-max-priority": 5)"),
           one_queue(R"("x-max-priority": 256)"),
           cat(R"({"queues": [{"name": "q", "durable": false, "arguments": {)", kQuorum, "}}]}"),
           of_version("3.13.7", one_queue(R"("x-queue-leader-locator": "balanced")")),
           of_version("3.13.7", one_queue(R"("x-queue-master-locator": "balanced")")),
           of_version("3.13.7", with_policy(R"("delivery-limit": -1)")),
           of_version("3.10.8", one_queue("", operator_policy(R"("overflow": "drop-head")"))),
           of_version("4.2.5", with_policy(R"("ha-mode": "all")")),
           with_policy(R"("max-lenght": 1)"),
       }) {
    const Json json = explain_json(definitions);
    EXPECT_EQ(json["queues"].items().size(), 1U);
    EXPECT_THAT(warnings_of(json), Contains("import-refused")) << definitions;
    EXPECT_EQ(explain_text(definitions, {"--fail-on", "error"}).exit_code, 1);
  }
  EXPECT_THAT(warnings_of(explain_json(with_policy(R"("colour": 1)"))), ElementsAre("unknown-key"));
}

TEST(RabbitImport, EachVersionRefusesItsOwnKeysAndValues) {
  const auto plain = [](std::string_view definition) {
    return one_queue("", policies({policy("p", "^q$", 0, definition)}));
  };
  const auto operators = [](std::string_view definition) {
    return one_queue("", operator_policy(definition));
  };
  const std::string stream = R"("x-queue-type": "stream", )";
  // The versions that refuse it run from the first up to the one before the second.
  const Words versions{"3.10.8", "3.11.28", "3.12.13", "3.13.7",
                       "4.0.9",  "4.1.3",   "4.2.5",   "4.3.5"};
  for (
      const auto& [from, until, definitions] :
      std::vector<std::tuple<std::string, std::string, std::string>>{
          {"3", "3.12", operators(R"("overflow": "reject-publish")")},
          {"3", "3.12", operators(R"("queue-version": 2)")},
          {"3", "3.12", plain(R"("consumer-timeout": 60000)")},
          {"3", "3.12",
           R"({"policies": [{"name": "p", "pattern": "^q$", "apply-to": "classic_queues", "definition": {"max-length": 1}}]})"},
          {"3", "3.13", plain(R"("target-group-size": 3)")},
          {"3", "4.0", one_queue(kQuorum + R"(, "x-queue-leader-locator": "min-masters")")},
          {"3", "4.3", plain(R"("consumer-disconnected-timeout": 1)")},
          {"3", "4.3", operators(R"("delayed-retry-type": "all", "delayed-retry-min": 1)")},
          {"3", "5", operators(R"("consumer-disconnected-timeout": 1)")},
          {"3", "5", plain(R"("delayed-retry-type": "all")")},
          {"3", "5", plain(R"("delayed-retry-type": "some", "delayed-retry-min": 1)")},
          {"3", "5", plain(R"("delayed-retry-min": 2, "delayed-retry-max": 1)")},
          {"3", "5", one_queue(stream + R"("x-max-age": "7d")")},
          {"3", "5", one_queue(stream + R"("x-initial-cluster-size": 0)")},
          {"3.13", "5", one_queue(stream + R"("x-stream-filter-size-bytes": 256)")},
          {"4.3", "5", R"({"queues": [{"name": "q", "durable": false}]})"},
          {"4.3", "5", one_queue(R"("x-queue-master-locator": "client-local")")},
          {"4.3", "5", plain(R"("queue-master-locator": "client-local")")},
          {"4.3", "5", one_queue(R"("x-queue-version": 1)")},
          {"4.3", "5", one_queue(R"("x-consumer-timeout": 60000)")},
          {"4.3", "5", one_queue(R"("x-delayed-retry-min": 1)")},
          {"4.3", "5", one_queue(kQuorum + R"(, "x-consumer-timeout": "60000")")},
          {"5", "5", one_queue(kQuorum + R"(, "x-consumer-timeout": 1, "x-delayed-retry-min": 1)")},
          {"5", "5", one_queue(R"("x-queue-version": 2, "x-queue-mode": "lazy")")},
          {"5", "5", R"({"queues": [{"name": "q", "auto_delete": true}]})"},
      }) {
    for (const std::string& version : versions) {
      const Words codes = warnings_of(explain_json(of_version(version, definitions)));
      EXPECT_EQ(std::count(codes.begin(), codes.end(), "import-refused"),
                version >= from && version < until ? 1 : 0)
          << version << definitions;
    }
  }
}

TEST(RabbitImport, EachRefusalIsNamedAndSaysIfTheImportIsSilent) {
  const Json json =
      explain_json(R"({"rabbit_version": "4.3.5", "queues": [{"name": "q", "durable": false,
      "arguments": {"x-queue-master-locator": "random", "x-queue-version": 1}}]})");
  Words messages;
  for (const Json& finding : json["findings"].items()) {
    if (finding["code"] == "import-refused") messages.emplace_back(*finding["message"].as_string());
  }
  const auto silent = HasSubstr("leaves the queue out, with no error");
  EXPECT_THAT(messages,
              ElementsAre(testing::AllOf(HasSubstr("transient_nonexcl_queues"), silent),
                          testing::AllOf(HasSubstr("queue_master_locator"), silent),
                          testing::AllOf(HasSubstr("x-queue-version must be 2"), Not(silent))));
}

TEST(RabbitImport, ADeliveryLimitMeansWhatItsVersionMakesOfIt) {
  const auto explained = [](const char* version, const char* limit) {
    return explain_json(
        of_version(version, one_queue(cat(kQuorum, R"(, "x-delivery-limit": )", limit))));
  };
  EXPECT_EQ(setting_of(explained("4.2.5", "\"5\""), "delivery-limit")["value"], 20);
  EXPECT_THAT(warnings_of(explained("4.2.5", "\"5\"")),
              ElementsAre("setting-ignored", "silent-delivery-limit"));
  EXPECT_EQ(setting_of(explained("3.13.7", "\"5\""), "delivery-limit")["acts_as"], "none");
  EXPECT_EQ(setting_of(explained("4.2.5", "-1"), "delivery-limit")["acts_as"], "none");
  EXPECT_EQ(setting_of(explained("3.13.7", "-1"), "delivery-limit")["acts_as"], 0);
  EXPECT_THAT(warnings_of(explained("3.13.7", "-1")), Contains("negative-delivery-limit"));
}

TEST(RabbitImport, APolicyIsSkippedByTheRulesOfItsVersionInATrialToo) {
  const std::string definitions = one_queue(
      "",
      policies({policy("p", "^q$", 0, R"("max-length": 3, "queue-leader-locator": "balanced")")}));
  EXPECT_EQ(
      explain_json(of_version("3.13.7", definitions), {"--publish", "9"})["trial"]["delivered"], 9);
  EXPECT_EQ(
      explain_json(of_version("4.2.5", definitions), {"--publish", "9"})["trial"]["delivered"], 3);
}

TEST(RabbitImport, AVersionOutsideTheModelIsNamed) {
  for (const char* version : {"4.4.0", "5.0.0-rc.1", "3.8.19", "latest"}) {
    EXPECT_THAT(warnings_of(explain_json(of_version(version, one_queue(kBounded)))),
                ElementsAre("version-not-modelled"));
  }
}

TEST(RabbitImport, AnExportMayLeaveOutAnExchangeThatItBinds) {
  const std::string definitions =
      one_queue(kBounded + R"(, "x-dead-letter-exchange": "internal")",
                R"("bindings": [{"source": "internal", "destination": "q"}])");
  const Json exported = explain_json(of_version("4.2.5", definitions));
  EXPECT_THAT(warnings_of(exported), IsEmpty());
  EXPECT_EQ(exported["findings"].items().at(0)["code"], "exchange-not-exported");
  EXPECT_THAT(warnings_of(explain_json(definitions)),
              ElementsAre("dead-letter-missing", "binding-dangling"));
}

TEST(RabbitImport, AMissingExchangeThatNothingFeedsIsTakenForASlip) {
  const std::string definitions =
      one_queue(kBounded, R"("bindings": [{"source": "odrers", "destination": "q"}])");
  EXPECT_THAT(warnings_of(explain_json(of_version("4.2.5", definitions))),
              ElementsAre("binding-dangling"));
}

TEST(RabbitImport, OneVirtualHostsExportNamesIt) {
  const std::string definitions = one_queue(
      "", R"("original_vhost_name": "prod", "metadata": {"default_queue_type": "quorum"})");
  const Json queue = named_in(explain_json(definitions)["queues"], "q");
  EXPECT_EQ(queue["vhost"], "prod");
  EXPECT_EQ(queue["type"], "quorum");
  const Scratch scratch;
  const std::string old = scratch.write("old.json", one_queue(R"("x-queue-type": "quorum")"));
  EXPECT_THAT(explain_json(definitions, {"--from", old})["change"]["touched"].items(), IsEmpty());
}

TEST(RabbitImport, TooManyEntriesAreRefusedBeforeAnyIsRead) {
  const Outcome outcome =
      explain_text(cat(R"({"queues": [)", tool::io::join(Words(100'001, "0"), ","), "]}"));
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("queues: more than the limit of 100,000 entries"));
}

}  // namespace
}  // namespace weir::test
