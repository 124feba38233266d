#include <poll.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "tests/engine/records/helpers.h"
#include "weir/metrics.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

void never_called(Bytes /*record*/) { ADD_FAILURE(); }
void throws(Bytes /*record*/) { throw std::runtime_error("on purpose"); }

TEST(Records, TakesEverySizeUpToTheLimit) {
  constexpr std::size_t kLimit = 40 << 20;  // Above what a page's narrow totals hold.
  RecordQueue queue({.max_bytes = kLimit});
  for (const std::size_t size : {0UL, 1UL, 255UL, 4097UL, 32768UL, 17UL << 20, kLimit - 6}) {
    const Texts sent{"ab", std::string(size, 'x'), "cd", "ef"};
    for (const std::string& text : sent) ASSERT_EQ(put(queue, text), PushStatus::kAccepted);
    EXPECT_EQ(queue.stats().bytes, size + 6);
    EXPECT_TRUE(drain(queue) == sent) << size;
  }
  EXPECT_TRUE(queue.push(kLimit, [](Room) {}).accepted());
}

TEST(Records, FillDoesNotRunForARefusal) {
  RecordQueue queue({.max_count = 2, .max_bytes = 4}, [](Bytes, DropReason) { ADD_FAILURE(); });
  EXPECT_EQ(queue.push(5, never_called).status, PushStatus::kTooLarge);
  put(queue, "abc");
  EXPECT_EQ(queue.push(2, never_called).status, PushStatus::kByteLimit);
  put(queue, "");
  EXPECT_EQ(queue.push(0, never_called).status, PushStatus::kCountLimit);
  queue.close();
  EXPECT_EQ(queue.push(0, never_called).status, PushStatus::kClosed);
}

TEST(Records, OnlyASinkMakesADroppedRecordBeWritten) {
  const Options options{.max_bytes = 4, .overflow = Overflow::kDropIncoming};
  RecordQueue silent(options);
  EXPECT_EQ(silent.push(5, never_called).status, PushStatus::kTooLarge);

  Texts lost;
  RecordQueue queue(options, [&](Bytes record, DropReason) { lost.push_back(text_of(record)); });
  for (const char* text : {"abc", "de", "larger"}) put(queue, text);
  EXPECT_THROW(queue.push(2, throws), std::runtime_error);
  EXPECT_EQ(lost, (Texts{"de", "larger"}));
}

TEST(Records, ASizeThatCannotBeAllocatedLeaksNoCredit) {
  RecordQueue queue({.max_count = 1});
  EXPECT_EQ(queue.push(std::size_t{1} << 50, never_called).status, PushStatus::kNoMemory);
  EXPECT_EQ(put(queue, "a"), PushStatus::kAccepted);
  EXPECT_EQ(queue.stats().accepted_bytes, 1U);
}

TEST(Records, AReadThatThrowsLosesOnlyItsOwnRecord) {
  RecordQueue queue({.max_bytes = 3});
  for (const char* text : {"a", "b", "c"}) put(queue, text);
  EXPECT_THROW(queue.try_pop(throws), std::runtime_error);
  EXPECT_THROW(queue.try_pop_batch({}, throws), std::runtime_error);
  EXPECT_EQ(put(queue, "de"), PushStatus::kAccepted);
  EXPECT_EQ(drain(queue), (Texts{"c", "de"}));
}

TEST(Records, ARecordBeingReadIsNotOverwritten) {
  RecordQueue queue({.max_bytes = 100, .overflow = Overflow::kDropOldest});
  put(queue, "precious");
  EXPECT_TRUE(queue.try_pop([&](Bytes record) {
    for (int i = 0; i < 20'000; ++i) put(queue, "................................");
    queue.shrink();
    EXPECT_EQ(text_of(record), "precious");
  }));
}

TEST(Records, FillAndTheSinkMayPush) {
  RecordQueue queue({.max_count = 3, .overflow = Overflow::kDropOldest},
                    [&queue](Bytes lost, DropReason) {
                      if (text_of(lost) == "a") put(queue, "a lost");
                    });
  queue.push(5, [&](Room room) {
    put(queue, "inner");
    copy_of("outer")(room);
  });
  Texts both = drain(queue);
  std::ranges::sort(both);
  EXPECT_EQ(both, (Texts{"inner", "outer"}));
  for (const char* text : {"a", "b", "c", "d"}) put(queue, text);
  EXPECT_EQ(drain(queue), (Texts{"c", "a lost", "d"}));
}

TEST(Records, WaitingCallsEnd) {
  RecordQueue queue({.max_count = 1, .overflow = Overflow::kBlock});
  std::stop_source stop;
  stop.request_stop();
  const auto now = std::chrono::steady_clock::now();
  EXPECT_EQ(queue.pop_for(never_called, 1ms), PopStatus::kTimedOut);
  EXPECT_EQ(queue.pop_until(never_called, now), PopStatus::kTimedOut);
  EXPECT_EQ(queue.pop(never_called, stop.get_token()), PopStatus::kStopped);
  put(queue, "a");
  EXPECT_EQ(queue.push_for(1, never_called, 1ms).status, PushStatus::kTimedOut);
  EXPECT_EQ(queue.push_until(1, never_called, now).status, PushStatus::kTimedOut);
  EXPECT_EQ(queue.push(1, never_called, stop.get_token()).status, PushStatus::kStopped);
  queue.close();
  EXPECT_EQ(queue.wait_batch({}, 1h).size(), 1U);
  EXPECT_EQ(queue.pop([](Bytes) {}), PopStatus::kDelivered);
  EXPECT_EQ(queue.pop(never_called), PopStatus::kClosed);
}

TEST(Records, ABatchOfPushesStopsAtTheFirstRefusal) {
  RecordQueue queue({.max_bytes = 4});
  const Texts texts{"ab", "c", "de", "f"};
  const auto size_of = [](const std::string& text) { return text.size(); };
  const auto fill = [](const std::string& text, Room room) { copy_of(text)(room); };
  const BatchResult result = queue.try_push_batch(texts, size_of, fill);
  EXPECT_EQ(result.count, 2U);
  EXPECT_EQ(result.status, PushStatus::kByteLimit);
  EXPECT_EQ(queue.push_batch(std::span(texts).last(1), size_of, fill).count, 1U);
  EXPECT_EQ(drain(queue), (Texts{"ab", "c", "f"}));
}

TEST(Records, AQuietProducerLosesNothing) {
  RecordQueue queue({.max_bytes = 100, .overflow = Overflow::kDropOldest});
  auto noisy = queue.producer();
  {
    auto quiet = queue.producer();
    put(quiet, "quiet");
  }
  for (int i = 0; i < 1000; ++i) put(noisy, "noisy");
  EXPECT_EQ(std::ranges::count(drain(queue), "quiet"), 1);
}

TEST(Records, ThePoolGetsEverythingBack) {
  MemoryPool pool({.capacity_bytes = 8, .back_pressure_level = 1});
  {
    RecordQueue queue({.pool = &pool});
    EXPECT_THROW(queue.push(8, throws), std::runtime_error);
    for (const char* text : {"abc", "def"}) EXPECT_EQ(put(queue, text), PushStatus::kAccepted);
    EXPECT_EQ(queue.push(3, never_called).status, PushStatus::kBackPressure);
    EXPECT_EQ(queue.take({.max_count = 1}).bytes(), 3U);  // It is given back.
    EXPECT_EQ(pool.stats().used_bytes, 6U);
  }
  EXPECT_EQ(pool.stats().used_bytes, 0U);
}

TEST(Records, HasADescriptorAndMetrics) {
  RecordQueue queue({.max_bytes = 64});
  pollfd watch{.fd = queue.ready_fd(), .events = POLLIN, .revents = 0};
  EXPECT_EQ(poll(&watch, 1, 0), 0);
  put(queue, "abc");
  EXPECT_EQ(poll(&watch, 1, 0), 1);
  Metrics metrics;
  metrics.add("log", queue);
  EXPECT_NE(metrics.text().find("weir_queue_depth_bytes{queue=\"log\"} 3\n"), std::string::npos);
  drain(queue);
  EXPECT_EQ(poll(&watch, 1, 0), 0);
}

TEST(RecordBatches, OneGoesOnPastABlockThatEndsEarly) {
  RecordQueue queue({.max_count = 64, .max_bytes = 12'000});
  for (int round = 0; round < 100; ++round) {
    for (std::size_t i = 0; i < 32; ++i) queue.push(64 + i * 37 % 128, [](std::span<std::byte>) {});
    ASSERT_EQ(queue.try_pop_batch({}, [](std::span<const std::byte>) {}), 32U) << round;
  }
}

}  // namespace
}  // namespace weir::test
