// A child's copy of a queue, whatever the parent's other threads were doing.
#include <malloc.h>
#include <poll.h>

#include <functional>

#include "tests/engine/family/family.h"
#include "tests/engine/family/message.h"
#include "tests/engine/spill/child.h"
#include "tests/support/threads.h"
#include "weir/memory_pool.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Fork, all_kinds());
WEIR_FAMILY_SUITE(ForkInOverload, in_memory());
// fork() waits for a FlowQueue's lock, under which it may move a message.
WEIR_FAMILY_SUITE(ForkInsideAMessage, all_but({Kind::kFlows}));

constexpr int kForkedLimit = 100;

Options forked_options(Overflow overflow = Overflow::kReject) {
  return {kForkedLimit, kForkedLimit * kIntBytes, overflow};
}

// Nothing of the parent's threads may be left: no message, no room held, and no call to wait for.
void expect_as_new(std::unique_ptr<AnyQueue>& queue) {
  EXPECT_TRUE(queue->empty());
  EXPECT_TRUE(queue->flush_for(0s));
  const Stats before = queue->stats();
  EXPECT_EQ(before.bytes, 0U);
  EXPECT_EQ(push_all(*queue, range(1, kForkedLimit), kIntBytes), kForkedLimit);
  EXPECT_EQ(queue->stats().evicted, before.evicted);
  queue->try_push(kForkedLimit + 1, kIntBytes);
  queue->close();
  EXPECT_EQ(drain(*queue).size(), std::size_t{kForkedLimit});
  ASSERT_EQ(queue->pop_for(0s).status, PopStatus::kClosed);
  queue.reset();
}

// The queue holds 1 to 5, of which `call` may take the first two. Its own may or may not arrive.
void expect_child_works_beside(std::unique_ptr<AnyQueue>& queue,
                               const std::function<void()>& call) {
  const Stall other(call);
  ASSERT_TRUE(other.is_reached());
  in_child([&] {
    Ints values = drain(*queue);
    std::erase_if(values, [](int value) { return value < 3; });
    EXPECT_EQ(values, range(3, 5));
    expect_as_new(queue);
  });
}

TEST_P(Fork, WhileAnotherThreadHoldsABatch) {
  auto queue = make(forked_options());
  push_all(*queue, range(1, 5), kIntBytes);
  expect_child_works_beside(queue, [&] {
    const auto batch = queue->take({2});
    Stall::here();
    batch->commit(1);
  });
  EXPECT_EQ(drain(*queue), range(2, 5));
}

TEST_P(Fork, TheChildHasARoomDescriptorOfItsOwn) {
  MemoryPool pool({.capacity_bytes = 10, .back_pressure_level = 1});
  auto queue = make({.pool = &pool});
  const int parents = queue->room_fd();
  queue->push(1, 10);
  queue->try_push(2, 10);
  in_child([&] {
    const int own = queue->room_fd();
    queue->try_push(2, 10);
    EXPECT_FALSE(is_readable(own));
    queue->try_pop();
    EXPECT_TRUE(is_readable(own));
    queue.reset();
  });
  EXPECT_FALSE(is_readable(parents));
}

// No public call can be stopped while it has this mutex.
TEST(ForkBesideAPool, WhoseWatchersAreLocked) {
  struct StallingSync : internal::NativeSync {
    struct Mutex : internal::Lock {
      void lock() {
        Lock::lock();
        if (gettid() != getpid()) Stall::here();
      }
    };
  };
  internal::Watchers<StallingSync> watchers;
  const Stall other([&] { watchers.answer(); });
  ASSERT_TRUE(other.is_reached());
  in_child([&] { watchers.answer(); });
}

TEST_P(Fork, WhileTheForkingThreadHoldsABatch) {
  auto queue = make(forked_options());
  push_all(*queue, range(1, 5), kIntBytes);
  const auto batch = queue->take({2});
  in_child([&] {
    batch->commit(1);
    batch->give_back();
    EXPECT_EQ(drain(*queue), range(2, 5));
    expect_as_new(queue);
  });
}

TEST_P(Fork, WhileAnotherThreadConsumesABatch) {
  auto queue = make(forked_options());
  push_all(*queue, range(1, 5), kIntBytes);
  expect_child_works_beside(queue, [&] {
    queue->try_pop_batch({2}, [](int value) { value == 1 ? Stall::here() : void(); });
  });
}

TEST_P(Fork, WhileAnotherThreadIsInTheSinkWithAnOverdueMessage) {
  auto queue = make(forked_options(), [](int&&, DropReason) { Stall::here(); });
  queue->push(1, kIntBytes, Expiry::after(0s));
  push_all(*queue, range(2, 5), kIntBytes);
  expect_child_works_beside(queue, [&] { queue->expire(); });
}

TEST_P(Fork, WhileAnotherThreadHoldsCreditOrSleeps) {
  auto queue = make(forked_options());
  auto sleeper = start_waiting([&] { return queue->pop().value; });
  in_child([&] {
    auto own = start_waiting([&] { return queue->pop().value; });
    queue->push(1, kIntBytes);
    EXPECT_EQ(own.get(), 1);
    expect_as_new(queue);
  });
  queue->push(0, kIntBytes);
  EXPECT_EQ(sleeper.get(), 0);
  expect_child_works_beside(queue, [&] {
    push_all(*queue, range(1, 5), kIntBytes);
    Stall::here();
  });
}

TEST_P(Fork, AChildDoesNotClearItsParentsDescriptor) {
  const auto queue = make();
  pollfd ready{queue->ready_fd(), POLLIN, 0};
  queue->push(1, 1);
  in_child([&] {
    EXPECT_THAT(drain(*queue), ElementsAre(1));
    EXPECT_NE(queue->ready_fd(), ready.fd);
  });
  EXPECT_EQ(poll(&ready, 1, 0), 1);
}

void consume_in_every_way(AnyQueue& queue) {
  for (int round = 0; !queue.closed(); ++round) {
    queue.try_pop();
    queue.take({5})->commit(2);
    queue.try_pop_batch({3}, [](int) {});
    queue.pop_for(50us);
    if (round % 64 == 0) queue.shrink();
  }
}

TEST_P(Fork, ManyTimesUnderTraffic) {
  for (const Overflow overflow :
       among({Overflow::kReject, Overflow::kDropOldest, Overflow::kBlock})) {
    auto queue = make(forked_options(overflow));
    on_threads(5, [&](int index) {
      if (index > 2) return consume_in_every_way(*queue);
      while (index > 0 && !queue->closed()) {
        if (!queue->push(index, kIntBytes).accepted()) std::this_thread::yield();
      }
      if (index > 0) return;
      while (queue->stats().delivered == 0) std::this_thread::yield();
      repeat_race(100, [&](int) {
        in_child([&] {
          EXPECT_THAT(drain(*queue), ::testing::Each(::testing::AnyOf(1, 2)));
          expect_as_new(queue);
        });
      });
      queue->close();
    });
  }
}

TEST_P(ForkInsideAMessage, ThatAPushMovesOrFills) {
  auto queue = make(forked_options());
  push_all(*queue, range(1, 5), kIntBytes);
  expect_child_works_beside(queue, [&] {
    on_next_touch = Stall::here;
    queue->push(0, kIntBytes);
  });
  EXPECT_EQ(drain(*queue).size(), 6U);
}

TEST_P(ForkInsideAMessage, ThatAPopMovesOrReads) {
  auto queue = make(forked_options());
  push_all(*queue, range(1, 5), kIntBytes);
  expect_child_works_beside(queue, [&] {
    on_next_touch = Stall::here;
    EXPECT_EQ(queue->try_pop(), 1);
  });
}

TEST_P(ForkInsideAMessage, WhoseLaneTheChildCouldFree) {
  auto queue = make(forked_options());
  std::jthread([&] { queue->push(1, kIntBytes); }).join();
  const Stall reader([&] {
    on_next_touch = Stall::here;
    queue->try_pop();
  });
  ASSERT_TRUE(reader.is_reached());
  in_child([&] {
    mallopt(M_PERTURB,
            0x100);  // Freed memory reads as zeros, so a flush would wait for the reader.
    queue->shrink();
    expect_as_new(queue);
  });
}

// The sink forks at the first message to expire. In the child `call` goes on, and is ended by
// `release` from another thread.
void fork_in_the_sink_of(Kind kind, Overflow overflow, const std::function<void(AnyQueue&)>& call,
                         const std::function<void(AnyQueue&)>& release) {
  ManualClock clock;
  pid_t child = -1;
  std::unique_ptr<AnyQueue> queue;
  std::thread releaser;
  const pid_t caller = gettid();
  queue = make_queue(kind, {.max_bytes = 10, .overflow = overflow, .clock = &clock},
                     [&](int&&, DropReason) {
                       std::fflush(stdout);
                       if ((child = fork()) == 0) alarm(120);
                       releaser = std::thread([&, thread = gettid()] {
                         await_sleep(thread, [] { return false; });
                         std::this_thread::sleep_for(5 * kMoment);  // Its first sleeps are short.
                         release(*queue);
                       });
                     });
  if (overflow == Overflow::kBlock) queue->push(1, 5, Expiry::after(1h)), queue->push(2, 5);
  const std::jthread expirer([&] {
    await_sleep(caller, [] { return false; });
    clock.advance(1h);
    if (overflow != Overflow::kBlock) queue->push(1, 5, Expiry::after(0s));
  });
  call(*queue);
  releaser.join();
  auto sleeper = start_waiting([&] { return drain(*queue), queue->pop().value; });
  std::this_thread::sleep_for(5 * kMoment);
  queue->push(4, 5);
  EXPECT_EQ(sleeper.get(), 4);
  child == 0 ? end_child() : expect_success(child);
}

TEST_P(ForkInOverload, InTheSinkOfACallThatSleeps) {
  fork_in_the_sink_of(
      GetParam(), Overflow::kReject, [](AnyQueue& queue) { EXPECT_EQ(queue.pop().value, 3); },
      [](AnyQueue& queue) { queue.push(3, 5); });
  fork_in_the_sink_of(
      GetParam(), Overflow::kBlock,
      [](AnyQueue& queue) { EXPECT_TRUE(queue.push(3, 10).accepted()); },
      [](AnyQueue& queue) { queue.try_pop(); });
}

TEST_P(ForkInOverload, WhileAPushIsInTheSink) {
  for (const Overflow overflow : {Overflow::kDropIncoming, Overflow::kDropOldest}) {
    const pid_t parent = getpid();
    auto queue = make(forked_options(overflow), [parent](int&&, DropReason) {
      if (getpid() == parent) Stall::here();
    });
    queue->push(1, (kForkedLimit - 4) * kIntBytes);
    push_all(*queue, range(2, 5), kIntBytes);
    expect_child_works_beside(queue, [&] { queue->push(0, kIntBytes); });
  }
}

TEST_P(ForkInOverload, WhileAProducerIsBlocked) {
  auto queue = make({.max_bytes = 10, .overflow = Overflow::kBlock});
  queue->push(1, 10);
  auto blocked = start_waiting([&] { return queue->push(2, 10).status; });
  in_child([&] {
    drain(*queue);
    EXPECT_TRUE(queue->try_push(3, 10).accepted());
    const std::jthread consumer([&] { queue->pop(); });
    EXPECT_TRUE(queue->push(4, 10).accepted());
  });
  in_child([&] { queue.reset(); });
  queue->close();
  EXPECT_EQ(blocked.get(), PushStatus::kClosed);
}

}  // namespace
}  // namespace weir::test
