// A busy holder of a lease must keep no other call waiting. Here the holder is always quicker: it
// makes some calls whenever the other thread reads a word or pauses.
#include <functional>
#include <semaphore>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

struct OutrunSync : internal::NativeSync {
  template <class Value>
  struct Atomic : std::atomic<Value> {
    using std::atomic<Value>::atomic;
    Value load(std::memory_order order) const {
      const Value value = std::atomic<Value>::load(order);
      spin(1);
      return value;
    }
  };
  static void spin(unsigned /*beats*/) {
    if (overtake) overtake();
  }
  static bool store_if(internal::RestartSlot slot, const Atomic<std::uint64_t>& guard,
                       std::uint64_t expected, Atomic<std::uint64_t>& word, std::uint64_t value) {
    ++leased_stores;
    return !std::exchange(skips_a_store, false) &&
           internal::store_if(slot, guard, expected, word, value);
  }
  static TimePoint steady_now() { return {}; }

  static inline thread_local std::function<void()> overtake;
  static inline thread_local std::uint64_t leased_stores = 0;
  static inline thread_local bool skips_a_store = false;
};

using OutrunQueue = Queue<int, OutrunSync>;

class LeaseWaits : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!leases_supported()) GTEST_SKIP() << "no restartable sequences here";
  }

  // How often a thread calls `busy` under its lease while this one is in `call`. Once the lease has
  // ended it stops, since with CAS alone it would not stay ahead.
  static int calls_ahead_of(const std::function<void()>& busy, const std::function<void()>& call) {
    std::binary_semaphore go(0);
    std::binary_semaphore done(0);
    int calls = 0;
    bool leased = true;
    const std::jthread holder([&] {
      for (int i = 0; i < 10'000; ++i) busy();
      EXPECT_GT(OutrunSync::leased_stores, 0U);
      for (done.release(), go.acquire(); leased; done.release(), go.acquire()) {
        const std::uint64_t before = OutrunSync::leased_stores;
        for (int i = 0; i < 8; ++i, ++calls) busy();
        leased = OutrunSync::leased_stores >= before + 4 && calls < 5000;
      }
    });
    done.acquire();
    OutrunSync::overtake = [&] {
      if (!leased) return;
      go.release();
      done.acquire();
    };
    call();
    OutrunSync::overtake = nullptr;
    leased = false;
    go.release();
    return calls;
  }
};

TEST_F(LeaseWaits, ALargeMessageDoesNotWaitForTheConsumerToMakeRoom) {
  constexpr int kRoom = 50'000;
  for (const Overflow overflow : {Overflow::kReject, Overflow::kDropOldest}) {
    for (const Expiry& expiry : {Expiry{}, Expiry::after(1h)}) {
      if (expiry.ttl && overflow == Overflow::kDropOldest) continue;  // A deadline ends the lease.
      OutrunQueue queue({.max_bytes = kRoom, .overflow = overflow});
      for (int i = 0; i < kRoom; ++i) queue.push(i, 1);
      const auto push_large = [&] {
        EXPECT_EQ(queue.try_push(0, kRoom / 2, expiry).accepted(), overflow != Overflow::kReject);
      };
      EXPECT_LT(calls_ahead_of([&] { std::ignore = queue.try_pop(); }, push_large), 5000);
    }
  }
}

TEST(Refusal, DoesNotNeedTheHeadToStandStill) {
  OutrunQueue queue({.max_bytes = 1000, .leases = false});
  for (int i = 0; i < 1000; ++i) queue.push(i, 1);
  OutrunSync::overtake = [&] { std::jthread([&] { std::ignore = queue.try_pop(); }).join(); };
  const PushStatus status = queue.try_push(0, 500).status;
  OutrunSync::overtake = nullptr;
  EXPECT_EQ(status, PushStatus::kByteLimit);
}

TEST_F(LeaseWaits, NoCallChasesTheProducerForEver) {
  const std::vector<std::function<void(OutrunQueue&)>> calls{
      [](OutrunQueue& queue) { std::ignore = queue.limits(); },
      [](OutrunQueue& queue) { std::ignore = queue.closed(); },
      [](OutrunQueue& queue) { std::ignore = queue.stats(); },
      [](OutrunQueue& queue) { queue.try_pop_batch({4}, [](int) {}); },
      [](OutrunQueue& queue) { queue.push(0, 1); },
      [](OutrunQueue& queue) { queue.push(0, 1, Expiry::after(1h)); },
      [](OutrunQueue& queue) {
        std::array batch{1, 2};
        queue.push_batch(batch, [](int) { return 1U; });
      },
      [](OutrunQueue& queue) { queue.close(); }};
  for (std::size_t i = 0; i < calls.size(); ++i) {
    OutrunQueue queue({.overflow = Overflow::kDropOldest});
    EXPECT_LT(calls_ahead_of([&] { queue.push(1, 1); }, [&] { calls[i](queue); }), 5000) << i;
  }
}

TEST_F(LeaseWaits, AStoreThatIsCutShortRaisesNoPeak) {
  for (const Overflow overflow : {Overflow::kReject, Overflow::kDropOldest, Overflow::kGrow}) {
    OutrunQueue queue({.max_count = 100, .overflow = overflow});
    for (int i = 0; i < 12'000; ++i) {
      OutrunSync::skips_a_store = i % 301 == 0;
      queue.push(i, 1);
      EXPECT_EQ(queue.try_pop_batch({}, [](int) {}), 1U);
    }
    EXPECT_EQ(queue.stats().peak_count, 1U);
  }
}

}  // namespace
}  // namespace weir::test
