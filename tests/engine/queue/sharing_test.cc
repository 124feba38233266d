// Which calls touch what the other side writes. That costs speed alone, so no other test sees it.
#include <algorithm>
#include <set>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

using Words = std::set<const void*>;

// Notes the atomic words that this thread reads and writes.
struct WatchedSync : internal::NativeSync {
  template <class Value>
  struct Atomic : std::atomic<Value> {
    using std::atomic<Value>::atomic;
    Value load(std::memory_order order) const {
      read.insert(this);
      return std::atomic<Value>::load(order);
    }
    void store(Value to, std::memory_order order) {
      written.insert(this);
      std::atomic<Value>::store(to, order);
    }
    bool compare_exchange_strong(Value& from, Value to, std::memory_order order,
                                 std::memory_order failure) {
      written.insert(this);
      return std::atomic<Value>::compare_exchange_strong(from, to, order, failure);
    }
  };
  static internal::RestartSlot restart_slot() { return 0; }

  static inline thread_local Words read;
  static inline thread_local Words written;
};

// Returns what the last pop wrote.
Words pop_on_another_thread(Queue<int, WatchedSync>& queue, int room) {
  Words written;
  std::jthread([&] {
    for (int i = 0; i < room; ++i) {
      WatchedSync::written.clear();
      EXPECT_TRUE(queue.try_pop());
    }
    written = WatchedSync::written;
  }).join();
  return written;
}

int pushes_that_read(const Words& words, Queue<int, WatchedSync>& queue, int pushes) {
  int readers = 0;
  for (int i = 0; i < pushes; ++i) {
    WatchedSync::read.clear();
    EXPECT_TRUE(queue.try_push(i, 1).accepted());
    readers += std::ranges::any_of(words, [](auto* word) { return WatchedSync::read.count(word); });
  }
  return readers;
}

TEST(Sharing, PushesWithRoomSeldomReadWhatAPopWrites) {
  constexpr int kLimit = 2000;
  constexpr int kRoom = 1000;
  for (const int refusals : {0, 1, 3}) {
    Queue<int, WatchedSync> queue({.max_count = kLimit});
    for (const int i : range(1, kLimit + refusals)) queue.try_push(i, 1);
    const int readers = pushes_that_read(pop_on_another_thread(queue, kRoom), queue, kRoom);
    EXPECT_GE(readers, 1) << "to learn of the room";
    EXPECT_LE(readers, kRoom / 32) << "and once for each block, after " << refusals << " refusals";
  }
}

}  // namespace
}  // namespace weir::test
