// The restartable store, against the real kernel, and the rest of the queue's assembly.
#include <sys/mman.h>
#include <csignal>

#include "tests/engine/queue/helpers.h"

namespace weir::test {
namespace {

using Word = std::atomic<std::uint64_t>;

TEST(Assembly, AddsToAllOfAWord) {
  Word word = 0xffff'ffff;
  internal::prefetch_for_write(reinterpret_cast<std::uintptr_t>(&word));
  internal::add_alone(word, 1);
  internal::add_alone(word, internal::opaque(0x2'0000'0003));
  EXPECT_EQ(word, 0x3'0000'0003U);
}

class Restart : public ::testing::Test {
 protected:
  void SetUp() override {
    if (slot_ == 0) GTEST_SKIP() << "no restartable sequences here";
  }

  bool store_if(std::uint64_t expected, Word& word, std::uint64_t value) {
    return internal::store_if(slot_, guard_, expected, word, value);
  }

  const internal::RestartSlot slot_ = internal::restart_slot();
  Word guard_ = 1;
};

TEST_F(Restart, TheStoreIsMadeOnlyUnderItsGuard) {
  Word word = 0;
  EXPECT_FALSE(store_if(2, word, 7));
  EXPECT_EQ(word, 0U);
  // Preemption may skip any one try.
  EXPECT_TRUE(store_if(1, word, 7) || store_if(1, word, 7) || store_if(1, word, 7));
  EXPECT_EQ(word, 7U);
}

// A page that cannot be written stops the thread just between the check and the store.
TEST_F(Restart, AThreadThatIsStoppedAfterTheCheckSkipsTheStore) {
  static void* page = nullptr;
  page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(page, MAP_FAILED);
  Word& word = *static_cast<Word*>(page);
  const auto before = std::signal(SIGSEGV, [](int) { mprotect(page, 1, PROT_READ | PROT_WRITE); });
  EXPECT_FALSE(store_if(1, word, 7));
  std::ignore = std::signal(SIGSEGV, before);
  EXPECT_EQ(word, 0U);
  munmap(page, 1);
}

TEST_F(Restart, NoStoreComesAfterTheFence) {
  Word word = 0;
  std::atomic<bool> done = false;
  const std::jthread holder([&] {
    for (std::uint64_t value = 1; !done.load(std::memory_order_relaxed); ++value) {
      store_if(1, word, value);
    }
  });
  int late = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::uint64_t idle = word;
    guard_ = 1;
    for (int looks = 0; looks < 10'000 && word == idle; ++looks) {
    }
    guard_ = 0;
    internal::heavy_fence();
    const std::uint64_t last = word;
    internal::spin_for(10);
    late += word != last ? 1 : 0;
  }
  done = true;
  EXPECT_EQ(late, 0);
}

}  // namespace
}  // namespace weir::test
