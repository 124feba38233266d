// The peers keep the limits that weir is compared under: the wrappers, the locks, and weir itself.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <mutex>
#include <thread>

#include "bench/contenders/wrappers.h"
#include "bench/stats/random.h"
#include "bench/suites/queue/rows.h"

namespace weir::bench {
namespace {

// What the limits mean, from one thread.
struct LimitsModel {
  bool push(std::uint64_t size) {
    if (setup.max_bytes && size > *setup.max_bytes) return false;
    for (; sizes.size() >= setup.max_count.value_or(~0U) ||
           bytes + size > setup.max_bytes.value_or(~0U);
         ++evicted) {
      if (setup.overflow != Overflow::kDropOldest) return false;
      pop();
    }
    sizes.push_back(size);
    bytes += size;
    return true;
  }
  std::uint64_t pop() {
    if (sizes.empty()) return 0;
    const std::uint64_t size = sizes.front();
    sizes.pop_front();
    bytes -= size;
    return size;
  }

  Setup setup;
  std::deque<std::uint64_t> sizes{};
  std::uint64_t bytes = 0;
  std::uint64_t evicted = 0;
};

void expect_as_the_model(const Contender& contender, const Setup& setup) {
  const auto subject = contender.make(setup);
  const auto port = subject->open({.pushes = true, .pops = true});
  LimitsModel model{setup};
  Random random(1, 0);
  thread_discards = {};
  for (int step = 0; step < 600; ++step) {
    if (random.below(3) == 0) {
      const std::uint64_t before = port->ledger().delivered_bytes;
      port->pop(1);
      ASSERT_EQ(port->ledger().delivered_bytes - before, model.pop()) << "step " << step;
    } else {
      // Multiples of 100 meet the limit exactly, and 1,100 is more than all of it.
      const std::uint64_t size = 100 * (1 + random.below(step % 8 == 0 ? 11 : 3));
      port->set_sizes({.smallest = size, .mask = 0});
      ASSERT_EQ(port->push(1, false) == 1, model.push(size)) << "step " << step;
      ASSERT_EQ(thread_discards.dropped.count, model.evicted) << "step " << step;
    }
  }
  EXPECT_EQ(thread_discards.refused,
            setup.overflow == Overflow::kDropIncoming ? port->ledger().rejected : 0);
  EXPECT_EQ(port->pop(1000), model.sizes.size());
}

TEST(Limits, AreExactFromOneThreadForEveryContenderThatClaimsThem) {
  std::size_t checked = 0;
  for (const Contender& contender : all_contenders()) {
    if (contender.guarantees.role == Role::kBare) continue;
    for (const Overflow overflow :
         {Overflow::kReject, Overflow::kDropIncoming, Overflow::kDropOldest}) {
      for (const bench::Setup& setup :
           {bench::Setup{overflow, 5, 1000}, bench::Setup{overflow, 1, {}},
            bench::Setup{overflow, {}, 1000, PayloadKind::kLine},
            bench::Setup{overflow, 5, 1000, PayloadKind::kHeap}}) {
        if (!contender.can_run(setup)) continue;
        SCOPED_TRACE(contender.name + " under " + std::string(to_string(overflow)));
        expect_as_the_model(contender, setup);
        ++checked;
      }
    }
  }
  EXPECT_GE(checked, 5U * 12);  // weir and the four locks are always built.
}

// Has no limit of its own, and notes the most that it ever held.
struct Peak {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
} peak;

}  // namespace

// Not in the unnamed namespace, which GCC allows no template in a header to hold a member from.
template <class T>
class WatchedRing {
 public:
  using Token = NoToken;

  WatchedRing(std::size_t /*capacity*/, std::size_t /*producers*/) { peak = {}; }
  void push(Token& /*token*/, const T& id) {
    const std::lock_guard guard(mutex_);
    ids_.push_back(id);
    bytes_ += stated_bytes(id);
    peak = {std::max<std::uint64_t>(peak.count, ids_.size()), std::max(peak.bytes, bytes_)};
  }
  bool try_pop(Token& /*token*/, T& id) {
    const std::lock_guard guard(mutex_);
    if (ids_.empty()) return false;
    id = ids_.front();
    ids_.pop_front();
    bytes_ -= stated_bytes(id);
    return true;
  }

 private:
  std::mutex mutex_;
  std::deque<T> ids_;
  std::uint64_t bytes_ = 0;
};

namespace {

void race_through_wrapper(Counting counting, Overflow overflow) {
  using Wrapped = Limited<WatchedRing, WordPayload>;
  Wrapped queue({.overflow = overflow, .max_count = 4, .max_bytes = 1000, .consumers = 4},
                counting);
  std::deque<Wrapped::Handle> handles;
  for (int i = 0; i < 4; ++i) handles.emplace_back(queue, PortSpec{.pushes = true, .pops = true});
  const auto pop = [](Wrapped::Handle& handle) { return handle.pop([](MessageId) {}); };
  std::vector<std::thread> threads;
  for (std::size_t i = 0; i < handles.size(); ++i) {
    threads.emplace_back([&, i] {
      Random random(2, i);
      for (int step = 0; step < 5000; ++step) {
        const std::uint64_t size = 64 + random.below(400);
        if (random.below(3) == 0 ? pop(handles[i]) : handles[i].push(MessageId{size}, size))
          continue;
        std::this_thread::yield();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_LE(peak.count, 4U);
  EXPECT_LE(peak.bytes, 1000U);

  // No race has leaked any room.
  while (pop(handles[0])) {
  }
  thread_discards = {};
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(handles[1].push(250, 250));
  EXPECT_EQ(thread_discards.dropped.count, 0U);
}

TEST(Wrappers, NeverPassTheLimitsUnderRacesAndLeakNoRoom) {
  for (const Counting counting :
       {Counting::kSplit, Counting::kSplitWithBackOff, Counting::kOneWord}) {
    for (const Overflow overflow : {Overflow::kReject, Overflow::kDropOldest}) {
      SCOPED_TRACE(testing::Message() << static_cast<int>(counting) << " " << to_string(overflow));
      race_through_wrapper(counting, overflow);
    }
  }
}

}  // namespace
}  // namespace weir::bench
