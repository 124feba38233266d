// What the model in property_test.cc leaves out: turns, expiry, pools, lifetimes and memory.
#include <poll.h>

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "tests/engine/queue/helpers.h"
#include "weir/flow_queue.h"

namespace weir::test {
namespace {

constexpr Overflow kEvict = Overflow::kDropOldest;

void push_each(FlowQueue<int>::Flow flow, const Ints& values, std::uint64_t bytes = 1) {
  for (const int value : values) flow.push(value, bytes);
}

TEST(FlowTurns, EachTurnIsAsLongAsTheFlowsWeight) {
  FlowQueue<int> queue({}, {}, {.by_turns = true});
  push_each(queue.flow("a", {.weight = 3}), range(1, 7));
  push_each(queue.flow("b", {.priority = 4}), range(11, 14));
  EXPECT_THAT(drain(queue), ElementsAre(1, 2, 3, 11, 4, 5, 6, 12, 7, 13, 14));
}

TEST(FlowTurns, ByPriorityTheyAreTakenWithinTheHighest) {
  FlowQueue<int> queue({}, {}, {.by_priority = true, .by_turns = true});
  push_each(queue.flow("low"), {1, 2});
  push_each(queue.flow("a", {.priority = 1}), {11, 12});
  push_each(queue.flow("b", {.priority = 1}), {21, 22});
  EXPECT_THAT(drain(queue), ElementsAre(11, 21, 12, 22, 1, 2));
}

TEST(FlowTurns, AFlowThatKeepsLosingItsOldestKeepsItsTurn) {
  FlowQueue<int> queue({.max_count = 12, .overflow = kEvict}, {}, {.by_turns = true});
  push_each(queue.flow("quiet"), range(1, 4));
  for (int round = 1; round <= 3; ++round) {
    push_each(queue.flow("noisy"), range(100, 150));
    EXPECT_EQ(queue.try_pop(), round);
    EXPECT_GE(queue.try_pop(), 100);
  }
}

TEST(FlowLimits, SizesWhoseSumIsTooLargeEvict) {
  FlowQueue<int> queue({.max_count = 10, .overflow = kEvict});
  push_each(queue.flow("a"), range(1, 3), std::uint64_t{1} << 61);
  EXPECT_THAT(drain(queue), ElementsAre(3));
}

TEST(FlowExpiry, OverdueMessagesOfAnyFlowMakeRoomBeforeAnythingIsEvicted) {
  ManualClock clock;
  Losses losses;
  FlowQueue<int> queue({.max_count = 4, .overflow = kEvict, .clock = &clock}, into(losses));
  auto low = queue.flow("low");
  auto high = queue.flow("high", {.priority = 1});
  low.push(1, 1, Expiry::after(3ns));
  high.push(2, 1, Expiry::after(2ns));
  high.push(3, 1, Expiry::after(1ns));
  low.push(4, 1);
  clock.advance(2ns);
  push_each(low, {5, 6});
  EXPECT_EQ(losses, (Losses{{2, DropReason::kExpired}, {3, DropReason::kExpired}}));
  EXPECT_EQ(high.stats().expired, 2U);
  clock.advance(1ns);
  EXPECT_THAT(drain(queue), ElementsAre(4, 5, 6));
}

TEST(FlowExpiry, ExpireReachesADeadlineThatWasBehindALaterOne) {
  ManualClock clock;
  FlowQueue<int> queue({.clock = &clock});
  queue.flow("a").push(1, 1);
  queue.flow("b").push(2, 1);
  queue.flow("a").push(3, 1, Expiry::after(1s));
  clock.advance(1s);
  EXPECT_EQ(queue.expire(), 0U);
  EXPECT_EQ(queue.try_pop(), 1);
  EXPECT_EQ(queue.expire(), 1U);
  EXPECT_THAT(drain(queue), ElementsAre(2));
}

TEST(FlowExpiry, ABlockedPushGetsTheRoomOfAMessageThatExpires) {
  FlowQueue<int> queue({.max_count = 1, .overflow = Overflow::kBlock});
  queue.flow("a").push(1, 1, Expiry::after(2ms));
  EXPECT_TRUE(queue.flow("b").push(2, 1).accepted());
  EXPECT_EQ(queue.flow("b").push_for(3, 1, 1ms).status, PushStatus::kTimedOut);
  EXPECT_EQ(queue.flow("b").stats().rejected_for(PushStatus::kTimedOut), 1U);
}

TEST(FlowPool, AnErrorGetsIntoAPoolThatIsFullOfDebugLines) {
  MemoryPool pool({.capacity_bytes = 1000});
  {
    FlowQueue<int> queue({.overflow = kEvict, .pool = &pool});
    auto debug = queue.flow("debug");
    auto errors = queue.flow("errors", {.priority = 2});
    push_each(debug, range(1, 50), 100);
    EXPECT_TRUE(errors.push(0, 100).accepted());
    push_each(errors, range(1, 50), 100);
    EXPECT_EQ(errors.stats().rejected, 0U);
    EXPECT_EQ(debug.stats().count, 0U);
    const std::uint64_t evicted = queue.stats().evicted;
    EXPECT_EQ(debug.push(0, 100).status, PushStatus::kBackPressure);
    EXPECT_EQ(queue.stats().evicted, evicted);
  }
  EXPECT_EQ(pool.stats().used_bytes, 0U);
}

TEST(FlowPool, APushThatTheLimitRefusesEvictsNothingForThePool) {
  MemoryPool pool({.capacity_bytes = 1000});
  FlowQueue<int> queue({.max_bytes = 700, .overflow = kEvict, .pool = &pool});
  queue.flow("errors", {.priority = 1}).push(1, 400);
  queue.flow("debug").push(2, 200);
  EXPECT_EQ(queue.flow("debug").push(3, 400).status, PushStatus::kByteLimit);
  EXPECT_THAT(drain(queue), ElementsAre(1, 2));
}

TEST(FlowLife, ANameGivesTheSameFlowWhileItHasAHandleOrAMessage) {
  FlowQueue<int> queue;
  queue.flow("a", {.priority = 3}).push(1, 5);
  EXPECT_EQ(queue.flow("a").options().priority, 3);
  {
    const auto batch = queue.take();
    EXPECT_EQ(queue.flow_stats().at(0).stats.bytes, 5U);
  }
  EXPECT_EQ(queue.try_pop(), 1);
  EXPECT_THAT(queue.flow_stats(), IsEmpty());
  EXPECT_EQ(queue.stats().delivered_bytes, 5U);
  auto again = queue.flow("a", {.priority = 3, .keep_latest = true});
  EXPECT_EQ(again.stats().accepted, 0U);
  push_each(again, {2, 3});
  EXPECT_THAT(drain(queue), ElementsAre(3));
}

TEST(FlowLife, FlowsThatComeAndGoTakeNoMoreMemory) {
  FlowQueue<int> queue({.max_count = 10, .overflow = kEvict});
  for (int i = 0; i < 5000; ++i) queue.flow(std::to_string(i)).push(i, 1);
  EXPECT_LT(queue.memory_bytes(), 40'000U);
  EXPECT_EQ(queue.stats().evicted, 4990U);
}

TEST(FlowLife, ManyFlowsKeepTheOrderOfArrivalAndShrinkGivesTheirMemoryBack) {
  constexpr int kFlows = 10'000;
  FlowQueue<int> queue;
  for (int i = 0; i < 2 * kFlows; ++i) queue.flow(std::to_string(i * 7919 % kFlows)).push(i, 1);
  EXPECT_LT(queue.memory_bytes() / kFlows, 1000U);
  EXPECT_EQ(drain(queue), range(0, 2 * kFlows - 1));
  queue.shrink();
  EXPECT_LT(queue.memory_bytes() / kFlows, 100U);
  queue.flow("new").push(1, 1);
  EXPECT_THAT(drain(queue), ElementsAre(1));
}

TEST(FlowLife, ShrinkBehindABacklogKeepsItsMessagesAndTheReserve) {
  constexpr int kBurst = 50'000;
  FlowQueue<int> queue({.reserve = 1000}, {}, {.by_priority = true});
  const std::size_t reserved = queue.memory_bytes();
  auto slow = queue.flow("slow");
  auto urgent = queue.flow("urgent", {.priority = 1});
  for (int i = 0; i < kBurst; ++i) (i % 10'000 == 0 ? slow : urgent).push(i, 1);
  EXPECT_EQ(queue.try_pop_batch({kBurst - 5}, [](int) {}), std::size_t{kBurst - 5});
  queue.shrink();
  EXPECT_GE(queue.memory_bytes(), reserved * 9 / 10);
  EXPECT_LT(queue.memory_bytes(), reserved + 20'000);
  push_each(urgent, range(1, 3000));
  EXPECT_EQ(queue.try_pop_batch({3000}, [](int) {}), 3000U);
  EXPECT_THAT(drain(queue), ElementsAre(0, 10'000, 20'000, 30'000, 40'000));
}

TEST(FlowLife, APushIntoAFullQueueStaysWithinTheReserve) {
  for (const Overflow overflow : {Overflow::kReject, kEvict}) {
    FlowQueue<int> queue({.max_count = 64, .overflow = overflow, .reserve = 64});
    auto flow = queue.flow("only");
    push_each(flow, range(1, 64));
    queue.shrink();
    const std::size_t when_full = queue.memory_bytes();
    EXPECT_EQ(flow.try_push(65, 1).accepted(), overflow == kEvict);
    EXPECT_EQ(queue.memory_bytes(), when_full);
  }
}

TEST(FlowLimits, ALargerValueReplacesAGaugesInAQueueThatIsOverItsCount) {
  FlowQueue<int> queue({.max_count = 10});
  auto gauge = queue.flow("gauge", {.keep_latest = true});
  gauge.push(1, 5);
  push_each(queue.flow("log"), {11, 12, 13});
  queue.set_limits({.max_count = 2});
  EXPECT_TRUE(gauge.try_push(2, 6).accepted());
  EXPECT_THAT(drain(queue), ElementsAre(2, 11, 12, 13));
}

// Each of its moves calls `look`.
struct Watcher {
  explicit Watcher(const std::function<void()>& its_look) : look(its_look) {}
  Watcher(Watcher&& other) noexcept : look(other.look) { look(); }
  const std::function<void()>& look;
};

TEST(FlowLimits, APushThatEvictsEverythingNeverShowsAnEmptyQueue) {
  // With a time to live, a push takes the general path.
  for (const auto ttl :
       {std::optional<Duration>(), std::optional<Duration>(std::chrono::hours(1))}) {
    FlowQueue<Watcher> queue({.max_count = 1, .overflow = kEvict, .ttl = ttl});
    auto flow = queue.flow("only");
    std::set<std::size_t> sizes;
    const std::function<void()> nothing = [] {};
    const std::function<void()> note_size = [&] { sizes.insert(queue.size()); };
    flow.push(Watcher(nothing), 1);
    flow.push(Watcher(note_size), 1);
    EXPECT_THAT(sizes, ElementsAre(1));
  }
}

TEST(FlowLimits, APriorityThatIsAddedBelowABacklogCannotEvictIt) {
  FlowQueue<int> queue({.max_bytes = 4, .overflow = kEvict});
  auto middle = queue.flow("middle", {.priority = 5});
  push_each(middle, {1, 2, 3});
  auto low = queue.flow("low");
  low.push(10, 1);
  EXPECT_EQ(low.push(11, 2).status, PushStatus::kByteLimit);
  EXPECT_TRUE(middle.push(4, 2).accepted());
  EXPECT_THAT(drain(queue), ElementsAre(2, 3, 4));
}

TEST(FlowLife, MessagesEndWithTheQueueThoughAHandleOutlivesIt) {
  auto queue = std::make_unique<FlowQueue<Tracked>>();
  auto gauge = queue->flow("gauge", {.keep_latest = true});
  for (int i = 0; i < 3; ++i) {
    gauge.push(Tracked(i), 1);
    queue->flow("lines").push(Tracked(i), 1);
  }
  EXPECT_EQ(Tracked::alive, 4);
  queue.reset();
  EXPECT_EQ(Tracked::alive, 0);
}

TEST(FlowLife, BadOptionsAreNamed) {
  FlowQueue<int> queue;
  EXPECT_THAT([&] { (void)queue.flow("a", {.weight = 0}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("weight is 0")));
  for (int priority = 0; priority < 256; ++priority) (void)queue.flow("a", {.priority = priority});
  EXPECT_THAT([&] { (void)queue.flow("a", {.priority = -1}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("priority is -1")));
}

TEST(FlowClose, RefusesEveryFlowAndDeliversWhatIsQueued) {
  FlowQueue<int> queue;
  pollfd watch{queue.ready_fd(), POLLIN, 0};
  EXPECT_EQ(poll(&watch, 1, 0), 0);
  queue.flow("a").push(1, 1);
  EXPECT_EQ(poll(&watch, 1, 0), 1);
  queue.close();
  EXPECT_EQ(queue.flow("a").push(2, 1).status, PushStatus::kClosed);
  EXPECT_EQ(queue.flow("new", {.keep_latest = true}).push(3, 1).status, PushStatus::kClosed);
  EXPECT_EQ(queue.pop().value, 1);
  EXPECT_EQ(queue.pop().status, PopStatus::kClosed);
}

TEST(FlowSink, MayMakeAFlowAndPushIntoIt) {
  FlowQueue<int>* self = nullptr;
  FlowQueue<int> queue({.max_bytes = 2, .overflow = kEvict}, [&](int&& lost, DropReason) {
    if (lost > 0) self->flow("last loss", {.priority = 1, .keep_latest = true}).push(-lost, 0);
  });
  self = &queue;
  push_each(queue.flow("a"), range(1, 5));
  EXPECT_THAT(drain(queue), ElementsAre(-3, 4, 5));
}

}  // namespace
}  // namespace weir::test
