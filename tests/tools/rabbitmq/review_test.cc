// weir explain --from, and weir sweep.
#include "tests/tools/rabbitmq/helpers.h"
#include "tools/weir/commands/replay/command.h"
#include "tools/weir/commands/sweep/command.h"

namespace weir::test {
namespace {

Json review(const std::string& before, const std::string& after, Words flags = {}) {
  const Scratch scratch;
  flags.insert(flags.end(), {"--from", scratch.write("old.json", before)});
  return explain_json(after, flags);
}

TEST(RabbitReview, ListsTheQueuesThatAChangeTouchesAndThoseItDoesNot) {
  const std::string queues = R"({"queues": [{"name": "a"}, {"name": "b"}, {"name": ")";
  const Json json = review(
      queues + R"(gone"}]})",
      cat(queues, R"(new"}], )", policies({policy("p", "^a$", 0, R"("max-length": 500)")}), '}'),
      {"--depth", "1300"});
  const Json& change = json["change"];
  EXPECT_EQ(named_in(change["touched"], "a")["discarded"], 800);
  EXPECT_EQ(named_in(change["touched"], "a")["needs_redeclaration"], false);
  EXPECT_EQ(named_in(change["touched"], "new")["status"], "added");
  EXPECT_EQ(named_in(change["touched"], "gone")["status"], "removed");
  EXPECT_EQ(change["untouched"], Json::array({Json::object({{"vhost", "/"}, {"name", "b"}})}));
  EXPECT_THAT(warnings_of(json), Contains("backlog-discarded"));
}

TEST(RabbitReview, AnArgumentOrATypeNeedsANewDeclarationAndTrimsNothingByItself) {
  for (const char* arguments : {R"("x-max-length": 5)", R"("x-queue-type": "quorum")"}) {
    const Json json = review(one_queue(""), one_queue(arguments), {"--depth", "100"});
    EXPECT_EQ(named_in(json["change"]["touched"], "q")["needs_redeclaration"], true);
    EXPECT_EQ(named_in(json["change"]["touched"], "q")["discarded"], 0);
  }
}

TEST(RabbitReview, AnUpgradeOfTheSameTopologyTouchesNothing) {
  const Json json = review(read_file(export_path("3.10.8")), read_file(export_path("4.2.5")));
  EXPECT_THAT(json["change"]["touched"].items(), IsEmpty());
  EXPECT_EQ(json["change"]["untouched"].items().size(), 6U);
}

// What the model itself loses of ten messages when one policy replaces another.
std::uint64_t discarded_by_the_model(const std::string& before, const std::string& new_policy) {
  const Scratch scratch;
  const std::string scenario =
      cat(R"({"definitions": )", before, R"(, "steps": [{"op": "publish", "exchange": "",
      "routing_key": "q", "id": "m", "bytes": 100, "repeat": 10}, {"op": "set_policy", )",
          new_policy.substr(1), "]}");
  const Json played = run_command(tool::replay::replay_command(),
                                  {scratch.write("s.json", scenario), "--format", "json"})
                          .json();
  const Json::Array& steps = played["steps"].items();
  return steps.at(0)["ready"]["q"].as_uint().value() - steps.at(1)["ready"]["q"].as_uint().value();
}

TEST(RabbitReview, TheBacklogThatItPredictsIsTheOneThatTheModelDiscards) {
  for (const char* type : {R"("x-queue-type": "classic")", R"("x-queue-type": "quorum")"}) {
    for (const char* from :
         {R"("message-ttl": 9999)", R"("max-length": 6)", R"("overflow": "reject-publish")",
          R"("overflow": "reject-publish-dlx")"}) {
      for (const char* to :
           {R"("max-length": 4)", R"("max-length-bytes": 250)", R"("max-length": 10)",
            R"("max-length": 4, "overflow": "reject-publish")",
            R"("max-length": 4, "overflow": "reject-publish-dlx")"}) {
        const std::string before = one_queue(type, policies({policy("p", "^q$", 0, from)}));
        const std::string changed = policy("p", "^q$", 0, to);
        const Json json = review(before, one_queue(type, policies({changed})), {"--depth", "10"});
        EXPECT_EQ(named_in(json["change"]["touched"], "q")["discarded"],
                  discarded_by_the_model(before, changed))
            << type << ": " << from << " to " << to;
      }
    }
  }
}

Json sweep_run(const std::string& path, const char* queue) {
  const Scratch scratch;
  const Outcome outcome = run_command(tool::sweep::sweep_command(),
                                      {path, "--queue", queue, "--clock", "virtual", "--load", "2",
                                       "--messages", "4000", "--arrivals", "constant", "--service",
                                       "constant", "--format", "json", "--out", scratch.path()});
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  return outcome.json()["runs"].items().at(0);
}

TEST(RabbitSweep, AtTwiceTheDrainRateItLosesHalfLessTheLimit) {
  const Json refusing = sweep_run(export_path("4.2.5"), "lab.labels.print");
  EXPECT_EQ(refusing["strategy"], "reject-publish");
  EXPECT_NEAR(refusing["rejected"].as_double().value(), 1500, 2);
  EXPECT_EQ(refusing["evicted"], 0);

  const Scratch scratch;
  const Json dropping =
      sweep_run(scratch.write("d.json", one_queue(R"("x-max-length": 100)")), "q");
  EXPECT_NEAR(dropping["evicted"].as_double().value(), 1900, 2);
  EXPECT_EQ(dropping["rejected"], 0);
}

}  // namespace
}  // namespace weir::test
