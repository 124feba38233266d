// Exact limits, and what each strategy does with a message that does not fit.
#include <algorithm>
#include <latch>
#include <stdexcept>

#include "tests/engine/family/family.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(ExactLimits, all_kinds());
WEIR_FAMILY_SUITE(Strategies, in_memory());

TEST_P(ExactLimits, HoldThatManyAndNoMore) {
  for (const Overflow overflow : bounding_strategies()) {
    for (const int limit : {1, 2, 3, 1000, 1025}) {
      const auto count = static_cast<std::uint64_t>(limit);
      for (const Options& options :
           {Options{count, {}, overflow}, Options{{}, count * kIntBytes, overflow}}) {
        const auto queue = make(options);
        push_all(*queue, range(1, 2 * limit), kIntBytes);
        const int first = overflow == Overflow::kDropOldest ? limit + 1 : 1;
        EXPECT_EQ(drain(*queue), range(first, first + limit - 1)) << to_string(overflow);
      }
    }
  }
}

TEST_P(ExactLimits, UnsetZeroAndOneInAllPairs) {
  using Limit = std::optional<std::uint64_t>;
  for (const Limit count : {Limit(), Limit(0), Limit(1)}) {
    for (const Limit bytes : {Limit(), Limit(0), Limit(1)}) {
      EXPECT_EQ(push_all(*make({count, bytes}), Ints(5, 0), 0), count.value_or(5));
      const auto queue = make({count, bytes});
      EXPECT_EQ(push_all(*queue, range(1, 5)), std::min(count.value_or(5), bytes.value_or(5)));
      const PushStatus expected = count == 0U || bytes == 0U ? PushStatus::kTooLarge
                                  : count                    ? refusal(PushStatus::kCountLimit)
                                  : bytes                    ? refusal(PushStatus::kByteLimit)
                                                             : PushStatus::kAccepted;
      EXPECT_EQ(queue->push(6, 1).status, expected);
    }
  }
}

TEST_P(ExactLimits, AnExactFitIsAcceptedAndOneMoreByteIsNot) {
  for (const Overflow overflow : refusing_strategies()) {
    const auto queue = make({.max_bytes = 1'000'000, .overflow = overflow});
    EXPECT_EQ(push_all(*queue, range(1, 500), 2000), 500);
    EXPECT_EQ(queue->try_push(1, 1).status, refusal(PushStatus::kByteLimit));
    EXPECT_TRUE(queue->try_push(0, 0).accepted());
    EXPECT_EQ(queue->stats().bytes, 1'000'000U);
  }
}

TEST_P(ExactLimits, ATooLargeMessageEvictsAndWaitsForNothing) {
  for (const Overflow overflow : bounding_strategies()) {
    for (const std::uint64_t size : {std::uint64_t{11}, kLargestLimit, kHuge - 3, kHuge}) {
      const auto queue = make({.max_bytes = 10, .overflow = overflow});
      ASSERT_TRUE(queue->push(1, 4).accepted());
      EXPECT_EQ(queue->push(2, size).status, PushStatus::kTooLarge);
      EXPECT_TRUE(queue->push(3, 6).accepted());
      EXPECT_THAT(drain(*queue), ElementsAre(1, 3));
    }
  }
}

TEST_P(ExactLimits, ARefusalIsCountedAndReachesTheSinkOnlyUnderDropIncoming) {
  for (const Overflow overflow : refusing_strategies()) {
    Losses losses;
    const auto queue = make({.max_count = 1, .overflow = overflow}, into(losses));
    queue->push(1, 3);
    EXPECT_EQ(queue->try_push(2, 5).status, refusal(PushStatus::kCountLimit));
    const Stats stats = queue->stats();
    EXPECT_EQ(stats.accepted, 1U);
    EXPECT_EQ(stats.rejected_for(refusal(PushStatus::kCountLimit)), 1U);
    EXPECT_EQ(stats.rejected_bytes, 5U);
    EXPECT_EQ(losses,
              (overflow == Overflow::kDropIncoming ? Losses{{2, DropReason::kRefused}} : Losses{}));
  }
}

TEST_P(ExactLimits, ThreadsUseThemWhollyThoughOthersAreIdle) {
  constexpr int kThreads = 7;
  const auto queue = make({.max_count = 5000, .max_bytes = 30'000});
  std::latch all_have_credit(kThreads);
  on_threads(kThreads, [&](int index) {
    queue->push(index, 7);
    all_have_credit.arrive_and_wait();
    if (index % 2 == 0) push_all(*queue, Ints(1000, index), 7);
  });
  // Each answer is exact only now that there is one call at a time.
  push_all(*queue, Ints(5000, 0), 7);
  EXPECT_EQ(queue->size(), 30'000U / 7);
  EXPECT_FALSE(queue->push(0, 6).accepted());
  EXPECT_TRUE(queue->push(0, 5).accepted());
}

TEST_P(ExactLimits, ClosedComesBeforeEveryOtherAnswer) {
  for (const Overflow overflow : bounding_strategies()) {
    const auto queue = make({.max_count = 1, .max_bytes = 1, .overflow = overflow});
    ASSERT_TRUE(queue->push(1, 1).accepted());
    EXPECT_FALSE(queue->closed());
    queue->close();
    EXPECT_TRUE(queue->closed());
    EXPECT_EQ(queue->push(2, 1).status, PushStatus::kClosed);
    EXPECT_EQ(queue->push(2, 2).status, PushStatus::kClosed);
    EXPECT_EQ(queue->pop().value, 1);
    EXPECT_EQ(queue->pop().status, PopStatus::kClosed);
    EXPECT_EQ(queue->push(2, 1).status, PushStatus::kClosed);
  }
}

TEST_P(ExactLimits, BadOptionsAreNamed) {
  const auto fails_naming = [](const Options& options, const char* name) {
    EXPECT_THAT([&] { make(options); }, ThrowsMessage<std::invalid_argument>(HasSubstr(name)));
  };
  fails_naming({.max_count = kHuge}, "_count");
  fails_naming({.max_bytes = kLargestLimit + 1}, "_bytes");
  fails_naming({.overflow = static_cast<Overflow>(99)}, "overflow");
  fails_naming({.ttl = -1s}, "ttl");
}

TEST_P(Strategies, DropOldestEvictsTheFewestThatMakeRoom) {
  Losses losses;
  const auto queue = make({.max_bytes = 100, .overflow = Overflow::kDropOldest}, into(losses));
  push_all(*queue, range(1, 10), 10);
  EXPECT_TRUE(queue->push(11, 11).accepted());
  EXPECT_TRUE(queue->push(12, 9).accepted());
  EXPECT_EQ(losses, (Losses{{1, DropReason::kEvicted}, {2, DropReason::kEvicted}}));
  EXPECT_TRUE(queue->push(13, 100).accepted());
  const Stats stats = queue->stats();
  EXPECT_EQ(stats.evicted, 12U);
  EXPECT_EQ(stats.evicted_bytes, 120U);
  EXPECT_EQ(stats.accepted_bytes, 220U);
  EXPECT_THAT(drain(*queue), ElementsAre(13));
}

TEST_P(Strategies, GrowAcceptsPastTheLimitsAndCountsHowFar) {
  const auto queue = make({.max_count = 10, .max_bytes = 50, .overflow = Overflow::kGrow});
  EXPECT_EQ(push_all(*queue, range(1, 25), 4), 25);
  const Stats stats = queue->stats();
  EXPECT_EQ(stats.excess_count, 15U);
  EXPECT_EQ(stats.excess_bytes, 50U);
  EXPECT_EQ(stats.accepted_over_limit, 15U);
  EXPECT_TRUE(queue->push(26, 1000).accepted());
  EXPECT_EQ(drain(*queue), range(1, 26));
}

}  // namespace
}  // namespace weir::test
