#include "tests/support/mutate.h"
#include "tests/tools/rabbitmq/helpers.h"

namespace weir::test {
namespace {

const std::string kRefusing = R"("x-max-length": 5, "x-overflow": "reject-publish")";

std::string real_export(const char* version = "4.2.5") { return read_file(export_path(version)); }

TEST(RabbitExplain, BothVersionsGiveEachValueItsSourceAndWhatItOverrode) {
  const Json now = explain_json(real_export());
  const Json limit = named_in(now["queues"], "lab.labels.print")["effective"]["max-length"];
  EXPECT_EQ(limit["value"], 500);
  EXPECT_EQ(limit["source"], "policy");
  EXPECT_EQ(limit["overrode"],
            Json::array({Json::object(
                {{"value", 100000}, {"source", "operator_policy"}, {"policy", "guardrail"}})}));
  const Json ttl = named_in(now["queues"], "lab.labels.print")["effective"]["message-ttl"];
  EXPECT_TRUE(ttl["value"].is_null());
  EXPECT_EQ(ttl["source"], "default");
  EXPECT_EQ(named_in(now["policies"], "everything")["matches"].items().size(), 6U);
  EXPECT_EQ(named_in(now["policies"], "everything")["applies_to"].items().size(), 4U);

  const Json old = explain_json(real_export("3.10.8"));
  ASSERT_EQ(old["queues"].items().size(), 6U);
  for (const Json& queue : old["queues"].items()) {
    EXPECT_EQ(queue, named_in(now["queues"], *queue["name"].as_string()));
  }
  EXPECT_EQ(explain_json(as_saved_on_windows(real_export())), now);
}

TEST(RabbitExplain, TheBudgetKeepsItsPartsApart) {
  const Json all = explain_json(real_export(), {"--bytes", "2000", "--prefetch", "10",
                                                "--consumers", "4", "--replicas", "3"});
  EXPECT_EQ(named_in(all["queues"], "lab.labels.print")["budget"]["ready_body_bytes"], 1'000'000);
  const Json billing = named_in(all["queues"], "lab.billing")["budget"];
  EXPECT_EQ(billing["ready_body_bytes"], 2'000'000);
  EXPECT_EQ(billing["overshoot_body_bytes"], 2000);
  EXPECT_EQ(billing["unacked_body_bytes"], 80'000);
  EXPECT_EQ(billing["dead_letter_body_bytes"], 50'000'000);
  EXPECT_EQ(billing["replica_body_bytes"], 4'000'000);
  EXPECT_THAT(explain_text(real_export(), {"--bytes", "2kB"}).out,
              HasSubstr("500 x 2,000 = 1,000,000"));
}

TEST(RabbitExplain, ABudgetIsNeverGuessedAndNeverWraps) {
  const auto budget = [](std::string_view arguments, const Words& flags) {
    return named_in(explain_json(one_queue(arguments), flags)["queues"], "q")["budget"];
  };
  EXPECT_EQ(budget(kRefusing, {})["why_null"]["ready_body_bytes"], "needs --bytes");
  EXPECT_EQ(budget("", {})["why_null"]["ready_body_bytes"], "unbounded");
  EXPECT_EQ(budget("", {"--prefetch", "0"})["why_null"]["unacked_messages"], "unbounded");
  EXPECT_EQ(budget(R"("x-max-length": 9223372036854775807)", {"--bytes", "9"})["ready_body_bytes"],
            UINT64_MAX);
}

TEST(RabbitExplain, EachHazardOfOneQueueIsFoundAndASoundQueueHasNone) {
  const std::string ttl = policy("ttl", ".*", 1, R"("message-ttl": 9)");
  const std::string limit = R"("max-length": 5, "overflow": "reject-publish")";
  const std::string to = kRefusing + R"(, "x-dead-letter-exchange": )";
  for (const auto& [definitions, codes] : std::vector<std::pair<std::string, Words>>{
           {one_queue(kRefusing), {}},
           {one_queue(""), {"no-limit"}},
           {one_queue(R"("x-max-length": 5)"), {"silent-drop-head"}},
           {one_queue(kRefusing, policies({ttl, policy("b", "^q$", 1, R"("message-ttl": 1)")})),
            {"silent-expiry", "equal-priority"}},
           {one_queue("", policies({ttl, policy("b", "^q$", 0, limit)})),
            {"no-limit", "silent-expiry", "displaced-limit"}},
           {one_queue("", policies({ttl, policy("b", "^q$", 2, limit)})), {}},
           {one_queue("", policies({policy("b", "^q$", 0, limit + R"(, "delivery-limit": 3)")})),
            {"no-limit", "policy-skipped"}},
           {one_queue(to + R"("gone")"), {"dead-letter-missing"}},
           {one_queue(to + R"("amq.fanout")"), {"dead-letter-unroutable"}},
           {one_queue(to + R"("", "x-dead-letter-routing-key": "k")"), {"dead-letter-unroutable"}},
           {one_queue(to + R"("")"), {"dead-letter-cycle"}},
           {one_queue(R"("x-queue-type": "quorum", "x-max-length": 5,
                         "x-overflow": "reject-publish-dlx")"),
            {"quorum-reject-publish-dlx", "silent-drop-head", "silent-delivery-limit"}},
           {one_queue(kRefusing + R"(, "x-message-ttl": 9)"), {"silent-expiry"}},
           {one_queue(kRefusing, policies({ttl})), {"silent-expiry"}},
           {one_queue(kRefusing + R"(, "x-expires": 9)"), {"silent-queue-expiry"}},
           {one_queue(to + R"("", "x-message-ttl": 9)",
                      policies({policy("p", "^q$", 0, R"("expires": 9)")})),
            {"silent-queue-expiry", "dead-letter-cycle"}},
           {one_queue(kRefusing + R"(, "x-queue-type": "quorum")"), {"silent-delivery-limit"}},
           {one_queue(kRefusing + R"(, "x-queue-type": "quorum", "x-delivery-limit": -1)"), {}},
           {one_queue(R"("x-max-priority": 5, "x-max-length": 5)"), {"silent-drop-head"}},
       }) {
    EXPECT_EQ(warnings_of(explain_json(definitions)), codes) << definitions;
  }
}

TEST(RabbitExplain, HazardsBetweenQueuesFollowTheRouting) {
  const auto warnings = [](const char* exchange, const char* key, const std::string& extra) {
    const auto bind = [&](const char* queue, const char* with) {
      return cat(R"({"source": ")", exchange, R"(", "destination": ")", queue,
                 R"(", "routing_key": ")", with, R"("})");
    };
    return warnings_of(
        explain_json(cat(R"({"queues": [{"name": "a", "arguments": {)", kRefusing, extra,
                         R"(}}, {"name": "b", "arguments": {)", kRefusing, R"(}}], "bindings": [)",
                         bind("a", "k.1"), ',', bind("b", key), "]}")));
  };
  EXPECT_THAT(warnings("amq.fanout", "other", ""), ElementsAre("partial-acceptance"));
  EXPECT_THAT(warnings("amq.topic", "k.*", ""), ElementsAre("partial-acceptance"));
  EXPECT_THAT(warnings("amq.direct", "other", ""), IsEmpty());
  EXPECT_THAT(warnings("amq.direct", "other",
                       R"(, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "b")"),
              ElementsAre("dead-letter-target-full"));
}

TEST(RabbitExplain, APatternIsBroadWhereItCatchesANameThatItDoesNotSeemTo) {
  const auto is_broad = [](const char* pattern, const std::string& name) {
    const Words codes = warnings_of(
        explain_json(cat(R"({"queues": [{"name": ")", name, R"("}], )",
                         policies({policy("p", pattern, 0, R"("max-length": 1)")}), '}')));
    return std::count(codes.begin(), codes.end(), "broad-pattern") == 1;
  };
  EXPECT_TRUE(is_broad("lab.labels.*", "labXlabels"));
  EXPECT_TRUE(is_broad("lab.labels.*", "old.lab.labels.x"));
  EXPECT_TRUE(is_broad("^orders*", "order"));
  EXPECT_TRUE(is_broad("^a$|orders", "old-orders"));
  EXPECT_FALSE(is_broad("lab.labels.*", "lab.labels.print"));
  EXPECT_FALSE(is_broad(R"(\\.dlq$)", "orders.dlq"));
  EXPECT_FALSE(is_broad(R"(^(?!amq\\.).*)", "orders"));
}

TEST(RabbitExplain, APatternThatRunsAwayIsReported) {
  Words queues;
  for (int i = 0; i < 50; ++i)
    queues.push_back(cat(R"({"name": ")", std::string(60, 'a'), i, "\"}"));
  const std::string definitions =
      cat(R"({"queues": [)", tool::io::join(queues, ","), "], ",
          policies({policy("p", "^(a|aa)+$", 0, R"("expires": 1)")}), '}');
  EXPECT_THAT(warnings_of(explain_json(definitions)), Contains("pattern-match-limit"));
}

TEST(RabbitExplain, WhatIsNotModelledIsNamedAndNotRun) {
  for (const char* arguments :
       {R"("x-queue-type": "stream")", R"("x-max-priority": 5)", R"("x-queue-type": "delayed")"}) {
    const Json json = explain_json(one_queue(arguments));
    EXPECT_EQ(named_in(json["queues"], "q")["modelled"], false);
    ASSERT_EQ(json["findings"].items().size(), 1U);
    EXPECT_EQ(json["findings"].items()[0]["code"], "not-modelled");
    const Outcome trial = explain_text(one_queue(arguments), {"--publish", "1"});
    EXPECT_EQ(trial.exit_code, 2);
    EXPECT_THAT(trial.err, HasSubstr("not modelled"));
  }
  const std::string plugin = one_queue("", R"("exchanges": [{"name": "x", "type": "x-random"}])");
  EXPECT_THAT(explain_text(plugin).out, HasSubstr("'x-random' is a plugin's"));
  EXPECT_EQ(explain_text(plugin, {"--publish", "1", "--exchange", "x"}).exit_code, 2);
}

TEST(RabbitExplain, ATrialRunsTheQueuesOwnRules) {
  const auto trial = [](const Words& flags) {
    Words all{"--publish", "1300", "--bytes", "2000"};
    all.insert(all.end(), flags.begin(), flags.end());
    const Json json = explain_json(real_export(), all)["trial"];
    return Json::array(
        {json["delivered"], json["evicted"], json["rejected"], json["first_delivered"]});
  };
  EXPECT_EQ(trial({"--queue", "lab.labels.print"}), Json::array({500, 0, 800, 1}));
  EXPECT_EQ(trial({"--queue", "lab.billing"}), Json::array({1001, 0, 299, 1}));
  EXPECT_EQ(trial({"--exchange", "lab.ingress", "--routing-key", "x"}),
            Json::array({500, 0, 800, 1}));
  EXPECT_EQ(trial({"--exchange", "lab.ingress", "--queue", "lab.dead"}),
            Json::array({800, 0, 0, 501}));
  EXPECT_EQ(trial({"--exchange", "lab.dlx", "--routing-key", "x"}),
            Json::array({0, 0, 0, nullptr}));
  const Json dropping = explain_json(one_queue(R"("x-max-length": 1000)"), {"--publish", "1300"});
  EXPECT_EQ(dropping["trial"]["evicted"], 300);
  EXPECT_EQ(dropping["trial"]["first_delivered"], 301);
}

TEST(RabbitExplain, NoCredentialIsPrinted) {
  const std::string secrets =
      R"("users": [{"name": "u", "password_hash": "SECRET"}],
         "global_parameters": [{"name": "g", "value": "SECRET"}],
         "parameters": [{"component": "shovel", "name": "s", "value": {"src-uri": "amqp://u:SECRET@h"}}],)" +
      policies({policy("p", "q", 0, R"("federation-upstream": "amqp://u:SECRET@h")")});
  const Scratch scratch;
  const std::string old = scratch.write("old.json", one_queue(""));
  for (const char* format : {"table", "json"}) {
    const Outcome outcome = explain_text(one_queue(R"("x-note": "SECRET")", secrets),
                                         {"--format", format, "--from", old, "--publish", "1"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome;
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("SECRET")));
  }
}

TEST(RabbitExplain, BadInputGetsItsPositionAndCause) {
  for (const auto& [definitions, message] : std::vector<std::pair<std::string, std::string>>{
           {one_queue("\n\"x-max-length\": -1"), ":2:17: queues[0].arguments.x-max-length: "},
           {one_queue(R"("x-overflow": "drop-tail")"), "one of: drop-head reject-publish"},
           {one_queue("", policies({policy("p", "(", 0, R"("max-length": 1)")})),
            "policies[0].pattern: not a regular expression"},
           {one_queue("", policies({policy("p", "q", 0, R"("max-length": "1")")})),
            "policies[0].definition.max-length: "},
           {R"({"queues": {}})", "expected a list"},
       }) {
    const Outcome outcome = explain_text(definitions);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(explain_text(real_export(), {"--queue", "lab.biling"}).err,
              HasSubstr("did you mean \"lab.billing\""));
  EXPECT_THAT(explain_text(real_export(), {"--publish", "1"}).err, HasSubstr("--queue"));
}

TEST(RabbitExplain, NamesCannotCommandATerminal) {
  const Outcome outcome =
      explain_text(cat(R"({"queues": [{"name": "\u001b[2J", "vhost": "\u001b[1J"}], )",
                       policies({policy("\\u001b", ".", 0, R"("max-length": 1)")}), '}'),
                   {"--publish", "1"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
}

TEST(RabbitExplain, ADamagedExportIsExplainedOrRefused) {
  const std::string sample = real_export("3.10.8");
  for (std::uint64_t seed = 0; seed < fuzz_rounds(150); ++seed) {
    const Outcome outcome = explain_text(
        mutate(sample, seed),
        {"--publish", "3", "--exchange", "lab.events", "--from", export_path("4.2.5")});
    EXPECT_TRUE(outcome.exit_code == 0 || (outcome.exit_code == 2 && !outcome.err.empty())) << seed;
  }
}

}  // namespace
}  // namespace weir::test
