// The feature rows are where they should be, do what their names say, and pass their audits.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "bench/program/plan.h"
#include "bench/suites/features/cases.h"
#include "bench/suites/features/port.h"
#include "bench/suites/queue/session.h"

namespace weir::bench {
namespace {

constexpr std::uint64_t kSmallLimit = 64;

// Gives `drive` each type's queue and its peer at the small limit, on this thread, and audits them.
template <class Drive>
void for_each_queue_with(const std::string& feature, std::size_t types, Drive drive) {
  std::size_t found = 0;
  for (const FeatureCase& each : feature_cases(Topology::host())) {
    if (!each.name.starts_with("features/" + feature + "/")) continue;
    if (each.traffic.setup.max_count != kSmallLimit) continue;
    ++found;
    for (const Contender* contender : {&each.weir, &each.peer}) {
      SCOPED_TRACE(each.name + "/" + contender->name);
      Session session(each.traffic, *contender, 1);
      drive(session.producer(0), session.consumer(0), each.traffic);
      Sample sample;
      EXPECT_EQ(session.finish(sample), absl::OkStatus());
    }
  }
  EXPECT_EQ(found, types) << feature;
}

TEST(FeatureRows, AreAllAmongTheTargetsAndNoneInTheDefaultSuite) {
  const Registry registry = RowSource::collect(Topology::host());
  const auto plan_of = [&](const char* suite) {
    return make_plan(registry, {.suite = suite, .pattern = "^features/"});
  };
  const Plan full = plan_of("full").value();
  EXPECT_EQ(plan_of("targets").value().rows, full.rows);
  for (const Row* row : full.rows) EXPECT_EQ(row->suites & kQuick, 0U);
}

TEST(FeatureRows, PassTheirAuditsWithTwoThreads) {
  const Registry registry = RowSource::collect(Topology::host());
  const Plan plan = make_plan(registry, {.pattern = "^features/.*/limit:64/"}).value();
  for (const Row* row : plan.rows) {
    EXPECT_EQ(row->run({std::chrono::milliseconds(1), 1}).status(), absl::OkStatus())
        << row->name();
  }
}

TEST(FeatureRows, ABatchThatIsPartlyRefusedIsFinishedByTheNextPush) {
  for_each_queue_with("push-batch", 5, [](Port& in, Port& out, const Traffic& /*traffic*/) {
    EXPECT_EQ(in.push(1, false), kFeatureBatch);
    ASSERT_EQ(out.pop(3), 3U);
    in.push(1000, false);
    EXPECT_EQ(in.ledger().rejected, 1U);
    out.pop(1000);
    EXPECT_EQ(in.push(1, false), kFeatureBatch);
    EXPECT_EQ(in.ledger().accepted.count % kFeatureBatch, 0U);
  });
}

TEST(FeatureRows, AConsumersCallMovesWhatItsRowSays) {
  constexpr std::uint64_t kQueued = 40;
  const auto moves = [](std::uint64_t count) {
    return [count](Port& in, Port& out, const Traffic& /*traffic*/) {
      in.push(kQueued, false);
      EXPECT_TRUE(out.wait());
      EXPECT_EQ(out.ledger().delivered.count, count);
    };
  };
  for (const char* feature : {"take", "wait-batch", "push-to-wait-batch"}) {
    for_each_queue_with(feature, 6, moves(kFeatureBatch));
  }
  for (const char* feature : {"ready-fd", "push-to-ready-fd"}) {
    for_each_queue_with(feature, 6, moves(kQueued));
  }
  for_each_queue_with("unblock", 5, moves(1));
}

TEST(FeatureRows, OnceTheQueueIsFilledEveryPushReachesTheSink) {
  for_each_queue_with("sink", 5, [](Port& in, Port& /*out*/, const Traffic& traffic) {
    in.push(traffic.share_of_filling(), false);
    const std::uint64_t before = thread_discards.dropped.count;
    in.push(100, false);
    EXPECT_EQ(thread_discards.dropped.count - before, 100U);
  });
}

TEST(FeatureRows, TheLimitIsOfEachShardOrOfTheTotalOrOnlyOfMemory) {
  constexpr std::uint64_t kOffers = 1000;
  const auto accepts = [](auto count) {
    return [count](Port& in, Port& /*out*/, const Traffic& /*traffic*/) {
      EXPECT_THAT(in.push(kOffers, false), count);
    };
  };
  for_each_queue_with(
      "shards", 1,
      accepts(testing::AllOf(testing::Gt(2 * kSmallLimit), testing::Le(4 * kSmallLimit))));
  for_each_queue_with("shards-total", 1, accepts(kSmallLimit));
  for_each_queue_with("spill", 1, accepts(kOffers));
}

}  // namespace
}  // namespace weir::bench
