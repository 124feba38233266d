// A spilling queue under several threads.
#include <atomic>
#include <latch>
#include <mutex>
#include <thread>

#include "tests/engine/spill/fixture.h"

namespace weir::test {
namespace {

void push_until_accepted(TextQueue& queue, const std::string& text) {
  while (!queue.push(text, text.size()).accepted()) std::this_thread::yield();
}

TEST(SpillThreads, TrafficThatFitsInMemoryTouchesNeitherDiskNorLock) {
  TestDisk disk;
  std::latch lock_is_held(1);
  std::latch traffic_is_done(1);
  const auto stall = [&](const std::string&) {
    lock_is_held.count_down();
    traffic_is_done.wait();
  };
  const HookedCodec::Hooks hooks{stall, [](std::string_view) { return true; }};
  HookedQueue queue(disk.buffer, {.max_count = 10}, {}, {&hooks});
  const std::jthread holder([&] { queue.spill("held", 4); });
  lock_is_held.wait();
  for (int round = 0; round < 100; ++round) {
    EXPECT_EQ(fill(queue, 0, 10), 10);
    for (int i = 0; i < 10; ++i) EXPECT_EQ(queue.pop().value, numbered(i));
    EXPECT_EQ(queue.try_pop(), std::nullopt);
  }
  EXPECT_EQ(disk.buffer.stats().peak_bytes, 0U);
  traffic_is_done.count_down();
}

TEST(SpillThreads, NothingIsLostDuplicatedOrReordered) {
  constexpr int kProducers = 3;
  constexpr int kEach = 4000;
  TestDisk disk({.max_bytes = 50'000, .io_bytes = 4096});
  TextQueue queue(disk.buffer, {.max_count = 8});
  std::vector<std::atomic<int>> seen(std::size_t{kProducers} * kEach);
  ASSERT_EQ(fill(queue, -100, 0), 0);  // So that it spills under any schedule.
  const auto consume = [&] {
    std::array<int, kProducers> last{-1, -1, -1};
    while (auto text = queue.pop()) {
      const int number = number_of(*text);
      if (number < 0) continue;
      EXPECT_LT(std::exchange(last.at(static_cast<std::size_t>(number / kEach)), number), number);
      ++seen[static_cast<std::size_t>(number)];
    }
  };
  {
    const std::array consumers{std::jthread(consume), std::jthread(consume)};
    std::vector<std::jthread> producers;
    producers.reserve(kProducers);
    for (int first = 0; first < kProducers * kEach; first += kEach) {
      producers.emplace_back([&, first] {
        for (int i = first; i < first + kEach; ++i) push_until_accepted(queue, numbered(i));
      });
    }
    producers.clear();
    queue.close();
  }
  EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), kProducers * kEach);
  EXPECT_TRUE(drain(queue).empty());
}

TEST(SpillThreads, AMessageThatIsBeingLentCountsOnceInThePeak) {
  constexpr int kMostAtOnce = 6;
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 4});
  std::atomic<int> room{kMostAtOnce};
  {
    const std::jthread consumer([&] {
      for (;; ++room) {
        auto batch = queue.wait_batch({.max_count = 1}, std::chrono::seconds(0));
        if (batch.empty()) return;
        batch.commit();
      }
    });
    for (int i = 0; i < 5000; ++i, --room) {
      while (room == 0) std::this_thread::yield();
      push_until_accepted(queue, numbered(i));
    }
    queue.close();
  }
  EXPECT_LE(queue.stats().peak_count, std::uint64_t{kMostAtOnce});
}

// Producers take turns, so there is one right order. The backlog hovers at the memory limit, where
// the queue enters and leaves the disk all the time.
TEST(SpillThreads, OrderHoldsAcrossProducersAndAFinishedPushIsNeverMissed) {
  constexpr int kMessages = 10'000;
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 2});
  std::mutex turn;
  std::atomic<int> pushed = 0;
  std::atomic<int> popped = 0;
  const auto produce = [&] {
    for (;;) {
      while (pushed - popped > 4) std::this_thread::yield();
      const std::lock_guard lock(turn);
      if (pushed == kMessages) return;
      push_until_accepted(queue, numbered(pushed, 20));
      ++pushed;
    }
  };
  const std::array producers{std::jthread(produce), std::jthread(produce)};
  while (popped < kMessages) {
    const bool must_have_one = pushed > popped;
    if (const auto text = queue.try_pop()) {
      EXPECT_EQ(number_of(*text), popped++);
    } else {
      EXPECT_FALSE(must_have_one);
      std::this_thread::yield();
    }
  }
}

TEST(SpillThreads, AWaitingPopWakesForMemoryForDiskAndForClose) {
  TestDisk disk;
  TextQueue there(disk.buffer, {.max_count = 0});
  TextQueue back(disk.buffer);
  const std::jthread echo([&] {
    while (auto text = there.pop()) back.push(std::move(*text), 1);
    back.close();
  });
  for (int i = 0; i < 300; ++i) {
    there.push(numbered(i), 1);
    EXPECT_EQ(back.pop_for(Duration::max()).value, numbered(i));
  }
  there.close();
  EXPECT_EQ(back.pop().status, PopStatus::kClosed);
}

TEST(SpillThreads, WhatIsAcceptedDuringCloseIsDelivered) {
  TestDisk disk;
  for (int round = 0; round < 100; ++round) {
    TextQueue queue(disk.buffer, {.max_count = 1});
    int accepted = 0;
    std::jthread producer([&] { accepted = fill(queue, 0, 200); });
    int delivered = queue.pop() ? 1 : 0;
    queue.close();
    while (queue.pop()) ++delivered;
    producer.join();
    ASSERT_EQ(delivered, accepted);
  }
}

TEST(SpillThreads, QueuesOnOneDiskDoNotDisturbEachOther) {
  TestDisk disk({.max_bytes = 100'000, .io_bytes = 4096});
  const auto work = [&](int first) {
    TextQueue queue(disk.buffer, {.max_count = 1});
    for (int round = 0; round < 20; ++round) {
      const int end = fill(queue, first, first + 200);
      EXPECT_EQ(drain(queue), numbers(first, end));
    }
  };
  {
    const std::array team{std::jthread(work, 0), std::jthread(work, 1000),
                          std::jthread(work, 2000)};
  }
  EXPECT_EQ(disk.buffer.stats().write_errors + disk.buffer.stats().corrupt, 0U);
  EXPECT_EQ(disk.buffer.stats().used_bytes, 0U);
}

}  // namespace
}  // namespace weir::test
