// Holds a RecordQueue to the figures in docs/records.md, by what the allocator says it has given.
#include <malloc.h>

#include <atomic>
#include <latch>
#include <random>
#include <thread>

#include "tests/engine/records/helpers.h"

namespace weir::test {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kLimit = 8 * kMiB;

struct Counting : internal::NativeSync {
  static void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
    void* const memory = NativeSync::allocate(bytes, alignment);
    ++allocations;
    internal::raise_to(peak, held += footprint(memory));
    return memory;
  }
  static void deallocate(void* memory, std::size_t alignment) noexcept {
    held -= footprint(memory);
    NativeSync::deallocate(memory, alignment);
  }
  static std::size_t footprint(void* memory) { return malloc_usable_size(memory) + sizeof(void*); }

  static inline std::atomic<std::uint64_t> allocations, held, peak;
};

class RecordMemory : public testing::Test {
 protected:
  RecordMemory() { Counting::peak = 0; }
  static void TearDownTestSuite() { EXPECT_EQ(Counting::held, 0U); }

  void push(std::size_t size) {
    ASSERT_TRUE(queue_.push(size, [](Room) {}).accepted());
  }
  void send(std::uint64_t bytes, std::size_t size) {
    for (std::uint64_t sent = 0; sent < bytes; sent += size) push(size);
  }
  static double peak_mib() {
    const double mib = static_cast<double>(Counting::peak) / kMiB;
    RecordProperty("peak_mib", std::to_string(mib));
    return mib;
  }

  BasicRecordQueue<Counting> queue_{{.max_bytes = kLimit, .overflow = Overflow::kDropOldest}};
};

TEST_F(RecordMemory, SmallRecords) {
  send(3 * kLimit, 40);
  EXPECT_EQ(queue_.stats().bytes, kLimit / 40 * 40);
  EXPECT_LT(peak_mib(), 10.1);
  EXPECT_NEAR(static_cast<double>(queue_.memory_bytes()) / kMiB, peak_mib(), 0.1);
  queue_.try_pop_batch({}, [](Bytes) {});
  queue_.shrink();
  EXPECT_LT(Counting::held, 200'000U);
}

TEST_F(RecordMemory, HundredsOfThreadsAtOnce) {
  constexpr int kThreads = 300;
  std::latch all_here(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& each : threads) {
    each = std::jthread([&] {
      push(40);
      all_here.arrive_and_wait();
      send(2 * kLimit / kThreads, 40);
    });
  }
  threads.clear();
  EXPECT_LT(peak_mib(), 12.3);
}

TEST_F(RecordMemory, ThousandsOfThreadsInTurn) {
  for (int i = 0; i < 2000; ++i) std::jthread([this] { send(kLimit / 1000, 40); }).join();
  EXPECT_LT(peak_mib(), 10.7);
}

TEST_F(RecordMemory, SizesThatChange) {
  for (const std::size_t size : {40U, 3000U, 300U, 4097U, 70'000U, 40U, 1'000'000U, 8U << 20, 40U})
    send(2 * kLimit, size);
  EXPECT_LT(peak_mib(), 11.5);
}

TEST_F(RecordMemory, MixedSizesStayWithinTheBound) {
  std::mt19937 random(1);
  for (int i = 0; i < 50'000; ++i) push(random() % (std::size_t{2} << random() % 20));
  EXPECT_LT(peak_mib(), 10.2);
}

TEST_F(RecordMemory, ASteadyFlowAllocatesNothing) {
  for (const std::size_t size : {40U, 2000U, 100'000U}) {
    send(3 * kLimit, size);
    const std::uint64_t before = Counting::allocations;
    send(2 * kLimit, size);
    EXPECT_EQ(Counting::allocations, before) << size;
  }
}

TEST_F(RecordMemory, NorDoesOneOfMixedSizes) {
  std::mt19937 random(1);
  const auto pass = [&] {
    for (int i = 0; i < 50'000; ++i) {
      push(20 + random() % 20'000);
      queue_.try_pop([](Bytes) {});
    }
  };
  pass();
  const std::uint64_t before = Counting::allocations;
  pass();
  EXPECT_EQ(Counting::allocations, before);
}

}  // namespace
}  // namespace weir::test
