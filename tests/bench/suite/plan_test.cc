// The real rows, planned for made-up machines.
#include "bench/program/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "bench/suites/queue/cases.h"
#include "tests/bench/suite/machines.h"

namespace weir::bench {
namespace {

using testing::HasSubstr;

std::vector<Topology> all_machines() {
  return {machine("core:1 pu:1"),
          machine("pack:1 l3:1 core:2 pu:1"),
          machine("pack:1 l3:1 core:3 pu:2"),
          machine("pack:1 l3:3 core:1 pu:1"),
          machine("pack:2 l3:4 core:8 pu:2"),
          four_little_and_two_big()};
}

std::multiset<std::string> names_in(const Registry& registry, const Selection& selection) {
  const Plan plan = make_plan(registry, selection).value();
  std::multiset<std::string> names;
  for (const Row* row : plan.rows) names.insert(row->name());
  return names;
}

TEST(Rows, HaveUniqueAndPlainNamesOnEveryMachine) {
  for (const Topology& topology : all_machines()) {
    const std::multiset<std::string> names = names_in(RowSource::collect(topology), {});
    for (const std::string& name : names) {
      EXPECT_EQ(names.count(name), 1U) << name << " on " << topology.describe();
      EXPECT_EQ(name.find_first_of(" ;@,\""), std::string::npos) << name;
    }
  }
}

TEST(Rows, EveryTargetNamesRowsOfItsSuite) {
  for (const Topology& topology : all_machines()) {
    const Registry registry = RowSource::collect(topology);
    ASSERT_FALSE(registry.targets().empty());
    for (const bool full : {false, true}) {
      const Plan plan = make_plan(registry, {.suite = full ? "full" : "targets"}).value();
      std::map<std::string, std::vector<std::string>> contenders;
      for (const Row* row : plan.rows) contenders[row->case_name].push_back(row->contender);
      const auto is_measured = [&](const std::string& name) {
        const std::vector<std::string>& rivals = contenders[case_of(name)];
        return name.empty() || std::any_of(rivals.begin(), rivals.end(), [&](const auto& rival) {
                 const Guarantees known = registry.guarantees_of(rival);
                 return stands_for(contender_of(name), rival, known.role, known.groups);
               });
      };
      for (const Target& target : registry.targets()) {
        if (target.full_suite_only != full) continue;
        for (const Comparison& each : target.comparisons) {
          EXPECT_TRUE(is_measured(each.row) && is_measured(each.baseline))
              << each.row << " against " << each.baseline << " on " << topology.describe();
        }
      }
    }
  }
}

TEST(Rows, TheDefaultSuiteLeadsWithWorkAndLeavesOutNoPeerOfItsCases) {
  const Registry registry = RowSource::collect(machine("core:4 pu:1"));
  const Plan quick = make_plan(registry, {.suite = "quick"}).value();
  EXPECT_EQ(quick.rows.front()->name(), "feed/reject/1p1c/8B/work:200/weir");
  std::set<std::string> cases;
  for (const Row* row : quick.rows) cases.insert(row->case_name);
  for (const Row& row : registry.rows()) {
    EXPECT_EQ(cases.contains(row.case_name), (row.suites & kQuick) != 0) << row.name();
  }
}

TEST(Rows, PeersAreGroupedByWhatTheyPromise) {
  const Registry registry = RowSource::collect(machine("core:2 pu:1"));
  EXPECT_EQ(registry.guarantees_of("std-mutex").groups, "@ordered");
  EXPECT_EQ(registry.guarantees_of("spinlock-backoff").groups, "@ordered");
  EXPECT_EQ(registry.guarantees_of("moodycamel").groups, "");
  EXPECT_EQ(registry.guarantees_of("weir").groups, "");
  EXPECT_THAT(registry.guarantees_of("atomic-queue").promises, testing::Not(HasSubstr("order")));
}

TEST(Cases, PlaceEachThreadOnACpuOfTheMachine) {
  for (const Topology& topology : all_machines()) {
    for (const Case& each : queue_cases(topology)) {
      SCOPED_TRACE(each.name + " on " + topology.describe());
      const Traffic& traffic = each.traffic;
      const std::set<unsigned> used(traffic.placement.cpus.begin(), traffic.placement.cpus.end());
      ASSERT_EQ(traffic.placement.cpus.size(), traffic.producers + traffic.consumers);
      EXPECT_LT(*used.rbegin(), topology.cpus().size());
      EXPECT_EQ(traffic.placement.oversubscribed, used.size() < traffic.placement.cpus.size());
      EXPECT_LE(traffic.producers * std::max<std::size_t>(traffic.setup.shards, 1), kMostLanes);
    }
  }
}

TEST(Cases, GrowWithTheMachine) {
  const Registry server = RowSource::collect(machine("pack:2 l3:4 core:8 pu:2"));
  EXPECT_THAT(names_in(server, {.suite = "quick", .pattern = "/weir$"}),
              testing::IsSupersetOf({"pair/reject/128t/8B/weir", "stream/reject/64p64c/8B/weir",
                                     "fan-in/reject/127p1c/8B/work:1000/weir",
                                     "fan-in/drop-oldest/127p1c/8B/work:1000/weir"}));
  EXPECT_THAT(names_in(server, {.pattern = "/weir$"}),
              testing::IsSupersetOf({"pair/reject/512t/8B/weir", "stream/reject/127p1c/8B/weir",
                                     "pair/reject/2t/8B/smt/weir",
                                     "pingpong/reject/1p1c/8B/cross-socket/weir"}));
  EXPECT_FALSE(make_plan(RowSource::collect(machine("core:1 pu:1")), {.pattern = "pingpong"}).ok());
}

TEST(Plan, PartsCoverASuiteOnceAndKeepRivalsTogether) {
  const Registry registry = RowSource::collect(machine("pack:1 l3:1 core:4 pu:2"));
  for (const char* suite : {"quick", "full", "targets", "gate", "smoke"}) {
    for (const int count : {1, 2, 7}) {
      std::multiset<std::string> all;
      std::map<std::string, int> part_of_case;
      for (int index = 1; index <= count; ++index) {
        const std::string part = std::to_string(index) + "/" + std::to_string(count);
        for (const std::string& name : names_in(registry, {.suite = suite, .part = part})) {
          all.insert(name);
          EXPECT_EQ(part_of_case.try_emplace(case_of(name), index).first->second, index) << name;
        }
      }
      EXPECT_EQ(all, names_in(registry, {.suite = suite})) << suite << " in " << count;
    }
  }
}

TEST(Plan, TheGateAndTheCostsOfAPushFollowTheSubject) {
  const Registry registry = RowSource::collect(machine("core:2 pu:1"));
  EXPECT_THAT(names_in(registry, {.suite = "gate", .subject = "std-mutex"}),
              testing::AllOf(testing::Contains("pair/reject/1t/8B/std-mutex"),
                             testing::Each(testing::EndsWith("/std-mutex"))));
  for (const std::string subject : {"weir", "std-mutex"}) {
    EXPECT_THAT(
        names_in(registry, {.suite = "quick", .pattern = "^enqueue/block/2p", .subject = subject}),
        testing::ElementsAre("enqueue/block/2p/8B/" + subject));
  }
}

TEST(Plan, APushWithRoomIsNeverRefusedAndEvictsNothing) {
  const Registry registry = RowSource::collect(Topology::host());
  const Plan plan = make_plan(registry, {.pattern = "^enqueue/.*/2p/.*/weir$"}).value();
  EXPECT_EQ(plan.rows.size(), 6U);
  for (const Row* row : plan.rows) {
    const Sample sample = row->run({std::chrono::milliseconds(1), 1}).value();
    EXPECT_GT(sample.operations, 0U) << row->name();
    EXPECT_EQ(sample.counters.at("rejected") + sample.counters.at("evicted"), 0) << row->name();
    EXPECT_EQ(sample.counters.at("remaining") > 0, row->case_name == "enqueue/grow/2p/8B");
  }
}

TEST(Plan, AFilterThatMissesTheDefaultSuiteLooksInTheOthers) {
  const Registry registry = RowSource::collect(machine("core:2 pu:1"));
  const Plan plan = make_plan(registry, {.suite = "quick", .pattern = "evict-many"}).value();
  EXPECT_EQ(plan.rows.front()->name(), "evict-many/drop-oldest/1p/8B/weir");
  EXPECT_FALSE(make_plan(registry, {.suite = "quick", .pattern = "unicorn"}).ok());
}

TEST(Plan, OnlyQueuesThatCanSleepAreComparedAsleep) {
  const Registry registry = RowSource::collect(machine("core:2 pu:1"));
  std::set<std::string> sleepers;
  for (const Row& row : registry.rows()) {
    const bool sleeps = row.case_name.starts_with("sleep/");
    if (sleeps) sleepers.insert(row.contender);
    EXPECT_TRUE(sleeps || row.contender != "moodycamel-blocking") << row.name();
  }
  sleepers.erase("moodycamel-blocking");  // It may not be installed.
  EXPECT_THAT(sleepers, testing::ElementsAre("absl-mutex", "std-mutex", "weir", "weir-lanes"));
}

TEST(Plan, ASelectionOfNothingSaysWhy) {
  const Registry registry = RowSource::collect(machine("core:2 pu:1"));
  const auto error = [&registry](const Selection& selection) {
    return std::string(make_plan(registry, selection).status().message());
  };
  EXPECT_THAT(error({.suite = "slow"}), HasSubstr("the suites are quick full"));
  EXPECT_THAT(error({.pattern = "unicorn"}), HasSubstr("\"unicorn\" matches no benchmark"));
  EXPECT_THAT(error({.suite = "smoke", .pattern = "queued:"}), HasSubstr("of the suite full"));
  EXPECT_THAT(error({.pattern = "("}), HasSubstr("not a regular expression"));
  EXPECT_THAT(error({.part = "9999/9999"}), HasSubstr("is empty"));
  for (const char* part : {"0/2", "3/2", "1", "1/0", "-1/2", "1/2/3"}) {
    EXPECT_THAT(error({.part = part}), HasSubstr("is not I/N")) << part;
  }
}

}  // namespace
}  // namespace weir::bench
