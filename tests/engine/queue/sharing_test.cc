// Which calls touch what the other side writes. That costs speed alone, so no other test sees it.
#include <algorithm>
#include <set>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

using Words = std::set<const void*>;

// Notes the atomic words that this thread reads and writes.
struct NotingSync : internal::NativeSync {
  template <class Value>
  struct Atomic : internal::NativeAtomic<Value> {
    using internal::NativeAtomic<Value>::NativeAtomic;
    Value load(std::memory_order order) const {
      read.insert(this);
      return internal::NativeAtomic<Value>::load(order);
    }
    void store(Value to, std::memory_order order) {
      written.insert(this);
      internal::NativeAtomic<Value>::store(to, order);
    }
    bool compare_exchange_strong(Value& from, Value to, std::memory_order order,
                                 std::memory_order failure) {
      written.insert(this);
      return internal::NativeAtomic<Value>::compare_exchange_strong(from, to, order, failure);
    }
  };
  static bool has_any(const Atomic<std::uint64_t>& word, std::uint64_t bits) {
    return (word.load(internal::kRelaxed) & bits) != 0;
  }
  static void add_alone(Atomic<std::uint64_t>& word, std::uint64_t amount,
                        std::memory_order order) {
    word.store(word.load(internal::kRelaxed) + amount, order);
  }
  static bool swap_two(Atomic<std::uint64_t>* words, std::uint64_t& first, std::uint64_t& second,
                       std::uint64_t new_first, std::uint64_t new_second) {
    written.insert({words, words + 1});
    return NativeSync::swap_two(words, first, second, new_first, new_second);
  }

  static inline thread_local Words read;
  static inline thread_local Words written;
};

// Returns what the last pop wrote.
Words pop_on_another_thread(Queue<int, NotingSync>& queue, int room) {
  Words written;
  std::jthread([&] {
    for (int i = 0; i < room; ++i) {
      NotingSync::written.clear();
      EXPECT_TRUE(queue.try_pop());
    }
    written = NotingSync::written;
  }).join();
  return written;
}

// How many of the calls that push `count` messages, `batch` at a time, read any of `words`.
int calls_that_read(const Words& words, Queue<int, NotingSync>& queue, int count, int batch) {
  int readers = 0;
  for (int pushed = 0; pushed < count; pushed += batch) {
    NotingSync::read.clear();
    Ints values = range(1, batch);
    EXPECT_TRUE(batch == 1 ? queue.try_push(1, 1).accepted()
                           : queue.try_push_batch(values, [](int) { return 1U; }).accepted());
    const auto was_read = [](const void* word) { return NotingSync::read.contains(word); };
    readers += std::any_of(words.begin(), words.end(), was_read) ? 1 : 0;
  }
  return readers;
}

TEST(Sharing, PushesReadWhatAPopWritesOnlyToLearnOfRoomOrToSizeABlock) {
  constexpr int kLimit = 2000;
  constexpr int kRoom = 1000;
  constexpr int kBlocks = kRoom / NotingSync::kMostCells + 1;
  for (const int batch : {1, 10}) {
    for (const int refusals : {0, 1, 3}) {
      Queue<int, NotingSync> queue({.max_count = kLimit});
      for (const int i : range(1, kLimit + refusals)) queue.try_push(i, 1);
      EXPECT_THAT(calls_that_read(pop_on_another_thread(queue, kRoom), queue, kRoom, batch),
                  ::testing::AllOf(::testing::Ge(1), ::testing::Le(1 + kBlocks)))
          << batch << " at a time, after " << refusals << " refusals";
    }
  }
}

}  // namespace
}  // namespace weir::test
