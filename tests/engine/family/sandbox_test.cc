// Everything works where a system call is refused.
#include <array>
#include <system_error>

#include "tests/engine/family/family.h"
#include "tests/engine/family/message.h"
#include "tests/engine/family/sandbox.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

// Each scenario calls `midway` once its queue is in use.
class NoMembarrier : public Family {
 protected:
  using Midway = void (*)();

  static void the_whole_limit_is_usable(Options options, Midway midway) {
    const auto queue = make(options);
    Stall idle([&] {
      push_all(*queue, range(1, 100), 10);
      Stall::here();
      EXPECT_FALSE(queue->try_push(0, 10).accepted()) << "its credit has been spent by another";
    });
    ASSERT_TRUE(idle.is_reached());
    midway();
    EXPECT_EQ(push_all(*queue, range(101, 11'000), 10), 9900);
    idle.finish();
    EXPECT_THAT(drain(*queue), ::testing::SizeIs(10'000));
  }
  static void idle_credit_of_a_count(Midway midway) {
    the_whole_limit_is_usable({.max_count = 10'000}, midway);
  }
  static void idle_credit_of_bytes(Midway midway) {
    the_whole_limit_is_usable({.max_bytes = 100'000}, midway);
  }
  static void idle_credit_of_a_pool(Midway midway) {
    MemoryPool pool({.capacity_bytes = 100'000, .back_pressure_level = 1});
    the_whole_limit_is_usable({.pool = &pool}, midway);
  }

  // The first sleep spans `midway`, and the second begins after it.
  static void long_sleeps(Midway midway) {
    constexpr auto kPastShortSleeps = 30ms;
    const auto empty = make();
    const auto full = make(never_refusing(1));
    full->push(0, 1);
    for (const int value : {1, 2}) {
      auto popped = start_waiting([&] { return empty->pop().value; });
      auto pushed = start_waiting([&] { return full->push(value, 1).status; });
      std::this_thread::sleep_for(kPastShortSleeps);
      if (value == 1) midway();
      empty->push(value, 1);
      EXPECT_EQ(full->try_pop(), value - 1);
      EXPECT_EQ(popped.get(), value);
      EXPECT_EQ(pushed.get(), PushStatus::kAccepted);
    }
  }

  static void traffic(Midway midway) {
    constexpr int kEach = 3000;
    const auto queue = make(never_refusing(300));
    std::array next{0, 1};
    on_threads(3, [&](int index) {
      for (int i = 0; index < 2 && i < kEach; ++i) queue->push(2 * i + index, kIntBytes);
      for (int i = 0; index == 2 && i < 2 * kEach; ++i) {
        if (i == kEach / 2) midway();
        const int value = queue->pop().value.value();
        EXPECT_EQ(std::exchange(next.at(static_cast<std::size_t>(value % 2)), value + 2), value);
      }
    });
    queue->close();
    EXPECT_EQ(queue->pop().status, PopStatus::kClosed);
  }

  static void a_stopped_producer(Midway midway) {
    if (GetParam() == Kind::kFlows) return;  // It may be stopped under the lock.
    const auto queue = make({.max_count = 10});
    queue->push(1, 1);
    midway();
    Stall producer([&] {
      on_next_touch = Stall::here;
      queue->push(3, 1);
    });
    ASSERT_TRUE(producer.is_reached());
    queue->push(2, 1);
    EXPECT_EQ(drain(*queue), range(1, 2));
    producer.finish();
    EXPECT_THAT(drain(*queue), ElementsAre(3));
  }

  static void a_burst_and_shrink(Midway midway) {
    const Options roomy{.max_count = 20'000};
    const auto before = make(roomy);
    midway();
    const auto after = make(roomy);
    for (AnyQueue* queue : {before.get(), after.get()}) {
      std::jthread([queue] { push_all(*queue, range(1, 20'000), kIntBytes); }).join();
      EXPECT_EQ(drain(*queue), range(1, 20'000));
      queue->shrink();
    }
    EXPECT_LT(after->memory_bytes(), kShrunkBytes);
  }

  static constexpr std::array kScenarios{
      idle_credit_of_a_count, idle_credit_of_bytes, idle_credit_of_a_pool, long_sleeps, traffic,
      a_stopped_producer,     a_burst_and_shrink};

  static void run_every_scenario() {
    for (const auto scenario : kScenarios) scenario([] {});
  }
};
INSTANTIATE_TEST_SUITE_P(, NoMembarrier, ::testing::ValuesIn(all_kinds()), name_of);

TEST_P(NoMembarrier, FromTheStart) {
  with_filter_from_the_start(SYS_membarrier, kRefuseCall, run_every_scenario);
}

TEST_P(NoMembarrier, AfterItIsForbidden) {
  with_filter_from_the_start(SYS_membarrier, SECCOMP_RET_KILL_PROCESS, [] {
    forbid_membarrier();
    run_every_scenario();
  });
}

TEST_P(NoMembarrier, OnceTheQueueIsInUse) {
  for (const auto scenario : kScenarios) {
    in_child([scenario] { scenario([] { filter_call(SYS_membarrier); }); });
  }
}

WEIR_FAMILY_SUITE(Sandbox, all_kinds());

TEST_P(Sandbox, WithoutEventfdOrFutexAbortsNothing) {
  in_child([] {
    const auto queue = make();
    filter_call(SYS_eventfd2);
    EXPECT_THROW(queue->ready_fd(), std::system_error);
    filter_call(SYS_futex);
    EXPECT_EQ(queue->pop_for(2ms).status, PopStatus::kTimedOut);
  });
}

}  // namespace
}  // namespace weir::test
