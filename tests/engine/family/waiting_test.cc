// Calls that sleep, and what wakes them.
#include <array>

#include "tests/engine/family/family.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(WaitingPop, all_kinds());
WEIR_FAMILY_SUITE(WaitingPush, in_memory());

constexpr Options kTenBytesBlocking{.max_bytes = 10, .overflow = Overflow::kBlock};

TEST_P(WaitingPop, TimesOutNoEarlierThanItsDeadline) {
  const auto queue = make();
  EXPECT_EQ(queue->pop_for(Duration::min()).status, PopStatus::kTimedOut);
  const TimePoint deadline = std::chrono::steady_clock::now() + 3ms;
  EXPECT_EQ(queue->pop_until(deadline).status, PopStatus::kTimedOut);
  EXPECT_GE(std::chrono::steady_clock::now(), deadline);
}

TEST_P(WaitingPop, EachIsWokenByAMessageOrByClose) {
  const auto queue = make();
  std::atomic<int> woken = 0;
  const auto pop = [&] {
    const int value = queue->pop_for(Duration::max()).value.value_or(0);
    ++woken;
    return value;
  };
  std::array waits{start_waiting(pop), start_waiting(pop), start_waiting(pop), start_waiting(pop)};
  push_all(*queue, range(1, 2));
  while (woken < 2) std::this_thread::sleep_for(1ms);
  queue->close();
  Ints values;
  for (auto& each : waits) values.push_back(each.get());
  EXPECT_THAT(values, ::testing::UnorderedElementsAre(0, 0, 1, 2));
}

TEST_P(WaitingPop, AStopEndsOnlyTheWaitsThatHaveItsToken) {
  const auto queue = make();
  std::stop_source stop;
  auto patient = start_waiting([&] { return queue->pop().status; });
  auto pop = start_waiting([&] { return queue->pop_for(1h, stop.get_token()).status; });
  auto batch = start_waiting([&] { return queue->wait_batch({5}, 1h, stop.get_token())->size(); });
  stop.request_stop();
  EXPECT_EQ(pop.get(), PopStatus::kStopped);
  EXPECT_EQ(batch.get(), 0U);
  queue->push(1, 1);
  EXPECT_EQ(patient.get(), PopStatus::kDelivered);
  queue->push(2, 1);
  EXPECT_EQ(queue->pop(stop.get_token()).value, 2) << "a call that need not wait is not stopped";
}

TEST_P(WaitingPush, TimesOutNoEarlierThanItsDeadline) {
  const auto queue = make(kTenBytesBlocking);
  queue->push(1, 10);
  EXPECT_EQ(queue->push_for(2, 1, Duration::min()).status, PushStatus::kTimedOut);
  const TimePoint deadline = std::chrono::steady_clock::now() + 3ms;
  EXPECT_EQ(queue->push_until(2, 1, deadline, {}).status, PushStatus::kTimedOut);
  EXPECT_GE(std::chrono::steady_clock::now(), deadline);
  EXPECT_EQ(queue->stats().rejected, 2U);
  EXPECT_THAT(drain(*queue), ElementsAre(1));
}

TEST_P(WaitingPush, AStopEndsOnlyTheWaitsThatHaveItsToken) {
  const auto queue = make(kTenBytesBlocking);
  queue->push(1, 10);
  std::stop_source stop;
  auto first = start_waiting([&] { return queue->push(2, 10, stop.get_token()).status; });
  auto patient = start_waiting([&] { return queue->push(3, 10).status; });
  auto last = start_waiting(
      [&] { return queue->push_until(4, 10, TimePoint::max(), stop.get_token()).status; });
  stop.request_stop();
  EXPECT_EQ(first.get(), PushStatus::kStopped);
  EXPECT_EQ(last.get(), PushStatus::kStopped);
  EXPECT_EQ(queue->try_pop(), 1);
  EXPECT_EQ(patient.get(), PushStatus::kAccepted);
  EXPECT_EQ(queue->stats().rejected_for(PushStatus::kStopped), 2U);
}

TEST_P(WaitingPush, CloseWakesEveryOne) {
  const auto queue = make(kTenBytesBlocking);
  queue->push(1, 10);
  const auto push = [&] { return queue->push(2, 5).status; };
  std::array waits{start_waiting(push), start_waiting(push), start_waiting(push)};
  queue->close();
  for (auto& each : waits) EXPECT_EQ(each.get(), PushStatus::kClosed);
  EXPECT_THAT(drain(*queue), ElementsAre(1));
}

TEST_P(WaitingPush, ProducersAreAdmittedInOrderOfArrival) {
  const auto queue = make(kTenBytesBlocking);
  queue->push(0, 10);
  std::vector<std::future<PushResult>> waits;
  for (const int value : range(1, 5)) {
    waits.push_back(start_waiting([&queue, value] { return queue->push(value, 10); }));
  }
  for (const int expected : range(0, 5)) EXPECT_EQ(queue->pop().value, expected);
}

TEST_P(WaitingPush, SmallMessagesDoNotStarveALargeOne) {
  const auto queue = make(kTenBytesBlocking);
  push_all(*queue, range(1, 10));
  auto large = start_waiting([&] { return queue->push(100, 10).status; });
  for (const int expected : range(1, 9)) {
    EXPECT_EQ(queue->try_pop(), expected);
    EXPECT_EQ(queue->try_push(0, 1).status, PushStatus::kByteLimit);
  }
  EXPECT_EQ(queue->try_pop(), 10);
  EXPECT_EQ(large.get(), PushStatus::kAccepted);
  EXPECT_THAT(drain(*queue), ElementsAre(100));
}

}  // namespace
}  // namespace weir::test
