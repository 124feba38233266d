// When wait_batch stops waiting for more.
#include "tests/engine/family/family.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Linger, all_kinds());
WEIR_FAMILY_SUITE(LingerInOverload, in_memory());
// A full shard leaves room in the others.
WEIR_FAMILY_SUITE(LingerAtTheLimit, all_but({Kind::kShards, Kind::kSpill}));

TEST_P(Linger, EndsAtItsBudgetOrItsTime) {
  const auto queue = make();
  auto by_count = start_waiting([&] { return queue->wait_batch({3}, 1h)->values(); });
  for (const int i : range(1, 3)) {
    std::this_thread::sleep_for(1ms);
    queue->push(i, 10);
  }
  EXPECT_EQ(by_count.get(), range(1, 3));
  EXPECT_EQ(queue->wait_batch({.max_bytes = 20}, 1h)->values(), range(1, 2));
  EXPECT_EQ(queue->wait_batch({.max_bytes = 25}, 1h)->values(), range(1, 2));
  const auto start = std::chrono::steady_clock::now();
  queue->wait_batch({10}, 5ms)->commit();
  EXPECT_GE(std::chrono::steady_clock::now() - start, 5ms);
  EXPECT_TRUE(queue->wait_batch_for({10}, 1h, 1ms)->empty());
  queue->push(4, 1);
  queue->close();
  queue->wait_batch({10}, std::chrono::milliseconds::max())->commit();
  EXPECT_EQ(queue->stats().delivered, 4U);
}

// A consumer whose budget is out of reach. It commits what it gets.
class Lingerer {
 public:
  explicit Lingerer(AnyQueue& queue)
      : values_(start_waiting([&queue, stop = stop_.get_token()] {
          const auto batch = queue.wait_batch({512}, 1h, stop);
          Ints values = batch->values();
          batch->commit();
          return values;
        })) {}
  ~Lingerer() { stop_.request_stop(); }

  [[nodiscard]] bool returns(Duration within = kPatience) const {
    return is_ready(values_, within);
  }
  Ints values() { return values_.get(); }

 private:
  std::stop_source stop_;
  std::future<Ints> values_;
};

TEST_P(LingerAtTheLimit, EndsWhenAPushFillsTheQueueExactly) {
  for (const Overflow overflow : bounding_strategies()) {
    for (const Options& options : {Options{.max_count = 3, .overflow = overflow},
                                   Options{.max_bytes = 30, .overflow = overflow}}) {
      const auto queue = make(options);
      push_all(*queue, range(1, 2), 10);
      Lingerer consumer(*queue);
      EXPECT_FALSE(consumer.returns(0s)) << "there is still room";
      queue->push(3, 10);
      ASSERT_TRUE(consumer.returns()) << to_string(overflow);
      EXPECT_EQ(consumer.values(), range(1, 3));
    }
  }
}

TEST_P(LingerAtTheLimit, DoesNotBeginInAFullQueue) {
  for (const Options& options : {Options{.max_count = 3}, Options{.max_bytes = 30}}) {
    const auto queue = make(options);
    push_all(*queue, range(1, 3), 10);
    Lingerer consumer(*queue);
    ASSERT_TRUE(consumer.returns());
    EXPECT_EQ(consumer.values(), range(1, 3));
  }
}

TEST_P(LingerInOverload, EndsWhenAPushIsRefusedOrEvicts) {
  for (const Overflow overflow : bounding_strategies()) {
    MemoryPool pool({.capacity_bytes = 25, .back_pressure_level = 1});
    for (const Options& options : {Options{.max_bytes = 25, .overflow = overflow},
                                   Options{.overflow = overflow, .pool = &pool}}) {
      const auto queue = make(options);
      push_all(*queue, range(1, 2), 10);
      Lingerer consumer(*queue);
      queue->try_push(3, 10);
      ASSERT_TRUE(consumer.returns()) << to_string(overflow);
      EXPECT_THAT(consumer.values(), ::testing::Contains(2));
    }
  }
}

TEST_P(LingerInOverload, EndsWhenAProducerBlocksBeforeOrAfterItBegins) {
  for (const bool producer_first : {false, true}) {
    const auto queue = make({.max_bytes = 25, .overflow = Overflow::kBlock});
    push_all(*queue, range(1, 2), 10);
    std::future<PushStatus> pushed;
    std::optional<Lingerer> consumer;
    if (!producer_first) consumer.emplace(*queue);
    pushed = start_waiting([&] { return queue->push(3, 10).status; });
    if (producer_first) consumer.emplace(*queue);
    ASSERT_TRUE(consumer->returns());
    EXPECT_EQ(consumer->values(), range(1, 2));
    EXPECT_EQ(pushed.get(), PushStatus::kAccepted);
  }
}

TEST_P(LingerInOverload, IsNotCutShortByARefusalThatIsPast) {
  const auto queue = make({.max_count = 3});
  EXPECT_EQ(push_all(*queue, range(1, 4)), 3);
  drain(*queue);
  queue->push(5, 1);
  EXPECT_FALSE(Lingerer(*queue).returns(kMoment));
}

}  // namespace
}  // namespace weir::test
