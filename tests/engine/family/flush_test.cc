// flush() waits for all that came before it, and for nothing that came after.
#include "tests/engine/family/family.h"
#include "tests/engine/family/message.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Flush, all_kinds());
WEIR_FAMILY_SUITE(FlushInOverload, in_memory());
WEIR_FAMILY_SUITE(FlushOfProducers, with_handles());

// It stops the flush when it ends, so that a test which fails does not hang.
class Flushing {
 public:
  explicit Flushing(AnyQueue& queue)
      : result_(start_waiting([&queue, stop = stop_.get_token()] { return queue.flush(stop); })) {}
  ~Flushing() { stop_.request_stop(); }

  [[nodiscard]] bool is_waiting() const { return !is_ready(result_, kMoment); }
  bool succeeds() { return is_ready(result_) && result_.get(); }

 private:
  std::stop_source stop_;
  std::future<bool> result_;
};

TEST_P(Flush, IsDoneOnceEveryMessageHasBeenPopped) {
  const auto queue = make();
  EXPECT_TRUE(queue->flush());
  for (const int count : {1, 5, 700}) {
    push_all(*queue, range(1, count), kIntBytes);
    for (int left = count; left > 0; --left, queue->try_pop()) ASSERT_FALSE(queue->flush_for(0s));
    EXPECT_TRUE(queue->flush_for(0s));
  }
}

TEST_P(Flush, EndsAtItsDeadlineOrAStop) {
  const auto queue = make();
  queue->push(1, kIntBytes);
  const TimePoint deadline = std::chrono::steady_clock::now() + 2ms;
  EXPECT_FALSE(queue->flush_until(deadline));
  EXPECT_GE(std::chrono::steady_clock::now(), deadline);
  std::stop_source stop;
  auto flushed = start_waiting([&] { return queue->flush(stop.get_token()); });
  stop.request_stop();
  EXPECT_FALSE(flushed.get());
}

TEST_P(Flush, GoesOnWaitingInAClosedQueue) {
  const auto queue = make();
  queue->push(1, kIntBytes);
  Flushing flush(*queue);
  queue->close();
  EXPECT_TRUE(flush.is_waiting());
  queue->try_pop();
  EXPECT_TRUE(flush.succeeds());
}

// With five messages, a SpillQueue's last are on the disk.
TEST_P(Flush, WaitsForACallbackButNotForThatOfALaterMessage) {
  for (const int count : {1, 5}) {
    const auto queue = make();
    push_all(*queue, range(1, count), kIntBytes);
    Flushing flush(*queue);
    queue->push(count + 1, kIntBytes);
    queue->try_pop_batch({}, [&](int value) {
      EXPECT_TRUE(value <= count ? flush.is_waiting() : flush.succeeds());
    });
    EXPECT_TRUE(queue->empty());
  }
}

TEST_P(Flush, WaitsForACallbackThatBeganBeforeItWhileOthersGoOn) {
  for (const int before : {0, 4}) {
    const auto queue = make();
    push_all(*queue, range(0, before), kIntBytes);
    for (int i = 0; i < before; ++i) queue->try_pop();
    Stall consumer([&] { queue->try_pop_batch({1}, [](int) { Stall::here(); }); });
    ASSERT_TRUE(consumer.is_reached());
    for (int i = 0; i < 1000; ++i) queue->push(i, kIntBytes), queue->try_pop();
    EXPECT_FALSE(queue->flush_for(0s));
    consumer.finish();
    EXPECT_TRUE(queue->flush_for(0s));
  }
}

TEST_P(Flush, WaitsForABatchUntilItIsCommitted) {
  const auto queue = make();
  push_all(*queue, range(1, 5), kIntBytes);
  Flushing flush(*queue);
  push_all(*queue, range(6, 7), kIntBytes);
  queue->take()->give_back();
  EXPECT_TRUE(flush.is_waiting());
  const auto batch = queue->take();
  ASSERT_EQ(batch->size(), 7U);
  batch->commit(4);
  EXPECT_TRUE(flush.is_waiting());
  batch->commit(1);
  EXPECT_TRUE(flush.succeeds());
  EXPECT_FALSE(queue->flush_for(0s));
}

TEST_P(Flush, FollowsWhatAThrowingConsumerLeaves) {
  const auto queue = make();
  push_all(*queue, range(1, 2), kIntBytes);
  Flushing flush(*queue);
  queue->push(3, kIntBytes);
  EXPECT_THROW(queue->try_pop_batch({}, [](int) { throw std::runtime_error("no"); }),
               std::runtime_error);
  queue->try_pop_batch({1}, [&](int) { EXPECT_TRUE(flush.is_waiting()); });
  EXPECT_TRUE(flush.succeeds());
}

// A SpillQueue's pushes move messages from the disk to memory meanwhile.
TEST_P(Flush, EachOfSeveralEndsAtItsOwnMessage) {
  const auto queue = make();
  push_all(*queue, range(1, 4), kIntBytes);
  Flushing first(*queue);
  queue->push(5, kIntBytes);
  Flushing second(*queue);
  const auto pop_and_push = [&] { queue->try_pop(), queue->push(9, kIntBytes); };
  for (int i = 0; i < 3; ++i) pop_and_push();
  EXPECT_TRUE(first.is_waiting());
  pop_and_push();
  EXPECT_TRUE(first.succeeds());
  EXPECT_TRUE(second.is_waiting());
  pop_and_push();
  EXPECT_TRUE(second.succeeds());
}

TEST_P(Flush, ExpiresWhatIsOverdue) {
  ManualClock clock;
  const auto queue = make({.ttl = 1s, .clock = &clock});
  push_all(*queue, range(1, 5), kIntBytes);
  Flushing flush(*queue);
  EXPECT_TRUE(flush.is_waiting());
  clock.advance(1s);
  EXPECT_TRUE(flush.succeeds());
  EXPECT_EQ(queue->stats().expired, 5U);
}

// ThreadSanitizer shows whether the consumer's writes happen before the flush returns.
TEST_P(Flush, SeesAllThatABusyConsumerHasDone) {
  const auto queue = make(never_refusing(16));
  std::vector<int> seen(200);
  const std::jthread consumer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (queue->try_pop_batch({3}, [&](int value) { ++seen[static_cast<std::size_t>(value)]; }) ==
          0)
        std::this_thread::yield();
    }
  });
  for (int value = 1; value < 200; value += 2) {
    push_all(*queue, {0, value, 0}, kIntBytes);
    queue->flush();
    ASSERT_EQ(seen[static_cast<std::size_t>(value)], 1);
  }
}

TEST_P(FlushInOverload, AnEvictedMessageIsDone) {
  const auto queue = make({.max_count = 2, .overflow = Overflow::kDropOldest});
  push_all(*queue, range(1, 2));
  Flushing flush(*queue);
  queue->push(3, 1);
  EXPECT_TRUE(flush.is_waiting());
  queue->push(4, 1);
  EXPECT_TRUE(flush.succeeds());
}

TEST_P(FlushOfProducers, ANewProducerDoesNotHoldItUp) {
  const auto queue = make();
  queue->producer()->push(1, kIntBytes);
  const auto kept = queue->producer();
  kept->push(2, kIntBytes);
  Flushing flush(*queue);
  const auto batch = queue->take();
  batch->commit(1);
  queue->shrink();
  queue->producer()->push(3, kIntBytes);
  kept->push(4, kIntBytes);
  EXPECT_TRUE(flush.is_waiting());
  batch->commit();
  EXPECT_TRUE(flush.succeeds());
}

TEST(FlushOfRecords, WaitsForAReadWhoseProducerHasGone) {
  const auto queue = make_queue(Kind::kRecords);
  queue->producer()->push(1, kIntBytes);
  Stall reader([&] { on_next_touch = Stall::here, queue->try_pop(); });
  ASSERT_TRUE(reader.is_reached());
  EXPECT_TRUE(queue->empty());
  queue->shrink();
  EXPECT_FALSE(queue->flush_for(0s));
  reader.finish();
  EXPECT_TRUE(queue->flush_for(0s));
}

}  // namespace
}  // namespace weir::test
