#include <memory>
#include <string>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

constexpr std::array kBounding{Overflow::kReject, Overflow::kDropIncoming, Overflow::kDropOldest,
                               Overflow::kBlock};

TEST(Limits, HoldExactlyThatMany) {
  for (const Overflow overflow : kBounding) {
    for (const int limit : {1, 2, 3, 1000, 1025}) {
      Queue<int> queue({.max_count = limit, .overflow = overflow});
      push_all(queue, range(1, 2 * limit));
      EXPECT_EQ(drain(queue),
                overflow == Overflow::kDropOldest ? range(limit + 1, 2 * limit) : range(1, limit));
    }
  }
}

TEST(Limits, UnsetZeroAndOneInAllPairs) {
  using Limit = std::optional<std::uint64_t>;
  for (const Limit count : {Limit(), Limit(0), Limit(1)}) {
    for (const Limit bytes : {Limit(), Limit(0), Limit(1)}) {
      Queue<int> of_ones({count, bytes});
      Queue<int> of_empties({count, bytes});
      EXPECT_EQ(push_all(of_ones, range(1, 5), 1), std::min(count.value_or(5), bytes.value_or(5)));
      EXPECT_EQ(push_all(of_empties, range(1, 5), 0), count.value_or(5));
      const PushStatus expected = count == 0U || bytes == 0U ? PushStatus::kTooLarge
                                  : count                    ? PushStatus::kCountLimit
                                  : bytes                    ? PushStatus::kByteLimit
                                                             : PushStatus::kAccepted;
      EXPECT_EQ(of_ones.push(6, 1).status, expected);
    }
  }
}

TEST(Limits, AnExactFitIsAcceptedAndOneMoreByteIsNot) {
  Queue<int> queue({.max_bytes = 1'000'000});
  EXPECT_EQ(push_all(queue, range(1, 500), 2000), 500);
  EXPECT_EQ(queue.push(501, 1).status, PushStatus::kByteLimit);
  EXPECT_TRUE(queue.push(502, 0).accepted());
  EXPECT_EQ(queue.stats().bytes, 1'000'000U);
}

TEST(Limits, ThirteenHundredIntoAThousand) {
  Losses losses;
  Queue<int> dropping({.max_count = 1000, .overflow = Overflow::kDropOldest}, into(losses));
  Queue<int> rejecting({.max_count = 1000});
  EXPECT_EQ(push_all(dropping, range(1, 1300)), 1300);
  EXPECT_EQ(push_all(rejecting, range(1, 1300)), 1000);
  EXPECT_EQ(drain(dropping), range(301, 1300));
  EXPECT_EQ(drain(rejecting), range(1, 1000));
  EXPECT_EQ(losses.size(), 300U);
}

TEST(Limits, ATooLargeMessageEvictsAndWaitsForNothing) {
  for (const Overflow overflow : kBounding) {
    for (const std::uint64_t size : {std::uint64_t{11}, kLargestLimit, kHuge - 3, kHuge}) {
      Queue<int> queue({.max_bytes = 10, .overflow = overflow});
      ASSERT_TRUE(queue.push(1, 4).accepted());
      EXPECT_EQ(queue.push(2, size).status, PushStatus::kTooLarge);
      EXPECT_TRUE(queue.push(3, 6).accepted());
      EXPECT_THAT(drain(queue), ElementsAre(1, 3));
    }
  }
}

TEST(Limits, TheBytesOfABacklogStayBelowTwoToTheSixtyTwo) {
  constexpr std::uint64_t kBound = std::uint64_t{1} << 62;
  for (const Overflow overflow : {Overflow::kReject, Overflow::kGrow}) {
    Queue<int> queue({.overflow = overflow});
    EXPECT_EQ(queue.push(0, kBound).status, PushStatus::kTooLarge);
    EXPECT_EQ(push_all(queue, range(1, 3), kBound / 4), 3);
    EXPECT_EQ(queue.push(4, kBound / 4).status, PushStatus::kByteLimit);
    EXPECT_TRUE(queue.push(4, kBound / 4 - 1).accepted());
    queue.set_limits({.max_bytes = 100});
    EXPECT_EQ(queue.push(5, 1).status, PushStatus::kByteLimit);
    queue.set_limits({.max_bytes = 100, .overflow = Overflow::kDropOldest});
    EXPECT_EQ(queue.stats().evicted, 4U);
  }
}

TEST(Limits, HoldWhileTheTotalOfAllBytesWraps) {
  constexpr std::uint64_t kSize = std::uint64_t{1} << 60;
  Queue<int> queue({.max_bytes = 2 * kSize});
  for (int i = 0; i < 40; ++i) {
    ASSERT_EQ(push_all(queue, range(1, 3), kSize), 2);
    ASSERT_EQ(queue.stats().bytes, 2 * kSize);
    ASSERT_EQ(drain(queue), range(1, 2));
  }
}

TEST(Limits, ABacklogPastALoweredByteLimitRefusesEvenABatchOfEmptyMessages) {
  Queue<int> queue;
  push_all(queue, range(1, 1001), 10);
  queue.set_limits({.max_bytes = 100});
  EXPECT_EQ(queue.push(0, 0).status, PushStatus::kByteLimit);
  Ints values = range(1, 3);
  EXPECT_EQ(queue.try_push_batch(values, [](int) { return 0U; }).count, 0U);
}

TEST(Limits, ARefusedMessageKeepsItsValue) {
  Queue<std::unique_ptr<int>> queue({.max_count = 1});
  ASSERT_TRUE(queue.push(std::make_unique<int>(1), 0).accepted());
  auto second = std::make_unique<int>(2);
  EXPECT_EQ(queue.push(std::move(second), 0).status, PushStatus::kCountLimit);
  EXPECT_NE(second, nullptr);  // NOLINT(bugprone-use-after-move)
}

TEST(Limits, ClosedComesBeforeEveryOtherAnswer) {
  Queue<int> queue({.max_count = 1, .max_bytes = 1});
  ASSERT_TRUE(queue.push(1, 1).accepted());
  EXPECT_FALSE(queue.closed());
  queue.close();
  EXPECT_TRUE(queue.closed());
  EXPECT_EQ(queue.push(2, 2).status, PushStatus::kClosed);
  EXPECT_EQ(*queue.pop(), 1);
  EXPECT_EQ(queue.pop().status, PopStatus::kClosed);
}

TEST(Options, BadOnesAreNamed) {
  const auto fails_naming = [](const Options& options, const char* name) {
    EXPECT_THAT([&] { Queue<int> queue(options); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(name)));
  };
  fails_naming({.max_count = kHuge}, "max_count");
  fails_naming({.max_bytes = kLargestLimit + 1}, "max_bytes");
  fails_naming({.overflow = static_cast<Overflow>(99)}, "overflow");
  fails_naming({.reserve = kHuge}, "reserve");
  fails_naming({.ttl = -1s}, "ttl");
  EXPECT_THROW(Queue<int>({.reserve = kLargestLimit}), std::bad_alloc);

  Queue<int> queue({.max_count = 3});
  EXPECT_THROW(queue.set_limits({.max_count = kHuge}), std::invalid_argument);
  EXPECT_EQ(queue.limits(), Limits{.max_count = 3});
}

TEST(Payloads, NoneLeaksOrIsDestroyedTwice) {
  for (const Overflow overflow : kBounding) {
    {
      Queue<Tracked> queue({.max_count = 50, .overflow = overflow}, [](Tracked&&, DropReason) {});
      for (int i = 0; i < 1000; ++i) {
        queue.try_push(Tracked(i), 1);
        if (i % 3 == 0) std::ignore = queue.try_pop();
      }
      EXPECT_EQ(Tracked::alive, queue.stats().count);
    }
    EXPECT_EQ(Tracked::alive, 0);
  }
}

TEST(Payloads, MayBeLargeAndOveraligned) {
  struct alignas(256) Page {
    std::array<char, 20'000> text;
  };
  Queue<Page> queue({.max_count = 3, .overflow = Overflow::kDropOldest},
                    [](Page&& lost, DropReason) {
                      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&lost) % 256, 0U);
                    });
  EXPECT_LE(queue.memory_bytes(), 4096U);
  for (char i = 0; i < 100; ++i) queue.push(Page{{i}}, 1);
  EXPECT_EQ(queue.try_pop()->text[0], 97);
}

TEST(Payloads, MayHaveTheirOwnOperatorNew) {
  struct Pooled {
    static void* operator new(std::size_t) = delete;
  };
  Queue<Pooled> queue({});
  EXPECT_TRUE(queue.push(Pooled(), 1).accepted() && queue.try_pop());
}

TEST(Sink, MayPushToItsOwnQueueAndChangeItsLimits) {
  std::optional<Queue<int>> queue;
  queue.emplace(Options{.max_count = 2, .overflow = Overflow::kDropOldest},
                [&](int&& lost, DropReason) {
                  if (lost == 1) queue->push(100, 1);
                  if (lost == 2) queue->set_limits({.max_count = 5});
                  queue->shrink();
                });
  push_all(*queue, range(1, 4));
  EXPECT_EQ(queue->stats().evicted, 2U);
  EXPECT_THAT(drain(*queue), ElementsAre(3, 100, 4));
}

TEST(Sink, IsNotCalledByTheDestructor) {
  Losses losses;
  Queue<int>({}, into(losses)).push(1, 1);
  EXPECT_THAT(losses, IsEmpty());
}

}  // namespace
}  // namespace weir::test
