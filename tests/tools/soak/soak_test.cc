#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <set>
#include <string>

#include <thread>

#include "tests/support/commands.h"
#include "tools/weir/commands/soak/command.h"
#include "tools/weir/commands/soak/stress.h"
#include "weir/queue.h"

namespace weir::tool::soak {
namespace {

using testing::HasSubstr;

enum class Fault { kNone, kLose, kDuplicate, kReorder, kCorrupt, kMiscount, kOverfill };
Fault fault = Fault::kNone;

// Goes wrong around message 100. For one consumer.
class FaultyQueue : public Queue<Id> {
 public:
  FaultyQueue(Options options, Sink<Id> sink) : Queue(loosened(options), std::move(sink)) {}

  std::optional<Id> try_pop() {
    // A consumer that kept up would leave the queue within its limit by chance.
    while (fault == Fault::kOverfill && Queue::stats().peak_bytes <= 100) std::this_thread::yield();
    if (held_) return std::exchange(held_, std::nullopt);
    const std::optional<Id> message = Queue::pop().value;
    if (message != 100U) return message;
    if (fault == Fault::kDuplicate || fault == Fault::kReorder) held_ = message;
    if (fault == Fault::kLose || fault == Fault::kReorder) return Queue::pop().value;
    return fault == Fault::kCorrupt ? Id{1} << 40 : *message;
  }

  [[nodiscard]] Stats stats() const {
    Stats told = Queue::stats();
    if (fault == Fault::kMiscount) ++told.delivered_bytes;
    return told;
  }

 private:
  static Options loosened(Options options) {
    if (fault == Fault::kOverfill) options.max_bytes.reset();
    return options;
  }

  std::optional<Id> held_;
};

std::string verdict_on(Fault chosen, Limits limits = {}) {
  fault = chosen;
  const Phase phase{.limits = limits, .messages_each = 200};
  return std::string(audit(phase, Stress<FaultyQueue>(phase).run()).message());
}

TEST(SoakAudit, CatchesEachKindOfFault) {
  EXPECT_EQ(verdict_on(Fault::kNone), "");
  EXPECT_EQ(verdict_on(Fault::kLose), "accepted message 100 was lost");
  EXPECT_THAT(verdict_on(Fault::kDuplicate), HasSubstr("duplicated: 200 went in and 201 came out"));
  EXPECT_THAT(verdict_on(Fault::kReorder), HasSubstr("100 was reordered: it came after 101"));
  EXPECT_THAT(verdict_on(Fault::kCorrupt), HasSubstr("corrupt"));
  EXPECT_THAT(verdict_on(Fault::kMiscount), HasSubstr("stats() says 200 delivered"));
  EXPECT_THAT(verdict_on(Fault::kOverfill, {.max_bytes = 100}), HasSubstr("above the limit"));
}

TEST(SoakAudit, ARefusedMessageMustComeBack) {
  const Phase phase{.messages_each = 10};
  Evidence evidence{{Witness(phase)}};
  evidence.witnesses[0].rejected.add(3);
  EXPECT_EQ(audit(phase, evidence).message(), "refused message 3 was lost");
}

TEST(SoakAudit, HoldsLanesAndLoansToEachProducersOrder) {
  const auto complaint_in = [](Phase phase) {
    phase.messages_each = 10;
    Witness witness(phase);
    for (const Id id : {5U, 2U}) witness.saw_delivery(id);
    return witness.complaint;
  };
  for (const Type type : {Type::kLanes, Type::kRecords}) {
    EXPECT_THAT(complaint_in({.type = type, .loans = true}), HasSubstr("reordered"));
    EXPECT_THAT(complaint_in({.type = type, .short_lived_threads = true, .handles = true}),
                HasSubstr("reordered"));
    EXPECT_EQ(complaint_in({.type = type, .short_lived_threads = true}), "");
  }
  EXPECT_THAT(complaint_in({.type = Type::kFlows, .short_lived_threads = true}),
              HasSubstr("reordered"));
  EXPECT_EQ(complaint_in({.consumers = 2, .loans = true}), "");
}

TEST(SoakAudit, SeesDamageAnywhereInARecord) {
  std::array<std::byte, 40> record{};
  write_record(7, record);
  EXPECT_EQ(id_of(record), 7U);
  record.back() ^= std::byte{1};
  EXPECT_EQ(id_of(record), kCorruptId);
}

TEST(SoakPhases, MeetEveryFeatureUnderEveryStrategy) {
  std::vector<std::string> phases;
  for (std::uint64_t i = 0; i < 500; ++i) phases.push_back(describe(draw_phase(1, i, 4, 1000)));
  for (const char* strategy : {"reject", "drop-incoming", "drop-oldest", "block", "grow"}) {
    for (const char* feature : {"max_count",       "max_bytes",  "heap",        "batches",
                                "waiting",         "expiry",     "pool",        "single_producer",
                                "single_consumer", "set_limits", "shrink",      "short-lived",
                                ", Queue",         "LaneQueue",  "RecordQueue", "FlowQueue",
                                "ShardedQueue",    "handles",    "take",        "by_priority",
                                "by_turns",        "total"}) {
      EXPECT_THAT(phases, testing::Contains(
                              testing::AllOf(testing::StartsWith(strategy), HasSubstr(feature))));
    }
  }
}

TEST(Soak, EveryTypeAccountsForEveryMessage) {
  std::set<Type> delivering;
  const auto noting = [&delivering](const Phase& phase) {
    Evidence evidence = run_phase(phase);
    if (evidence.stats.delivered > 0) delivering.insert(phase.type);
    return evidence;
  };
  const test::Outcome outcome = test::run_command(
      soak_command(noting),
      {"--operations", "300k", "--seed", "1", "--threads", "4", "--format", "json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome;
  const io::Json result = outcome.json();
  EXPECT_EQ(result["verdict"], "passed");
  EXPECT_GE(result["operations"].as_uint(), 300'000U);
  EXPECT_EQ(delivering.size(), 6U);
  EXPECT_GE(result["phases"].as_uint(), 64U);
  for (const char* fate : {"delivered", "rejected", "evicted"}) {
    EXPECT_GT(result[fate].as_uint(), 0U) << fate;
  }
}

TEST(Soak, AFaultExitsThreeAndNamesTheSeed) {
  const auto forgetful = [](const Phase& phase) {
    Evidence evidence = run_phase(phase);
    ++evidence.stats.accepted;
    return evidence;
  };
  const test::Outcome outcome = test::run_command(
      soak_command(forgetful), {"--operations", "1000", "--seed", "77", "--format", "json"});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(outcome.json()["verdict"], "failed");
  EXPECT_THAT(outcome.err, testing::ContainsRegex("error: stats.* phase 0 .* --seed 77"));
}

TEST(Soak, RefusesBadOptions) {
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{"--operations", "5", "--duration", "1s"},
        {"--operations", "0"},
        {"--duration", "0"},
        {"--threads", "1"},
        {"--threads", "100000"}}) {
    const test::Outcome outcome = test::run_command(soak_command(), arguments);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(arguments[0]));
  }
}

[[noreturn]] void soak_until_ctrl_c() {
  const auto pressing = [](const Phase& phase) {
    std::raise(SIGINT);
    return run_phase(phase);
  };
  dup2(STDERR_FILENO, STDOUT_FILENO);  // A death test sees only standard error.
  std::_Exit(
      cli::run_program(soak_command(pressing), {"--operations", "100k", "--format", "json"}));
}

TEST(SoakDeathTest, CtrlCReportsWhatFinished) {
  EXPECT_EXIT(soak_until_ctrl_c(), testing::ExitedWithCode(130), "interrupted.*\"phases\": 1,");
}

}  // namespace
}  // namespace weir::tool::soak
