// Random programs on one thread give the same answers and statistics as the sequential model.
#include "tests/engine/model/sequential_queue.h"
#include "tests/engine/queue/helpers.h"
#include "tests/engine/queue/seeded.h"

namespace weir::test {
namespace {

// A program crosses many blocks, and reuses them.
struct TinySync : internal::NativeSync {
  static constexpr std::uint64_t kMostCells = 4;
  static constexpr std::uint64_t kCalmCalls = 4;
};

Limits any_limits() {
  Limits limits{.overflow = static_cast<Overflow>(below(5))};
  if (below(4) > 0) limits.max_count = below(40);
  if (below(3) > 0) limits.max_bytes = below(20) == 0 ? kLargestLimit : below(120);
  return limits;
}

auto all_of(const Stats& s) {
  return std::tuple(
      std::vector{s.count, s.bytes, s.accepted, s.delivered, s.evicted, s.expired, s.rejected,
                  s.accepted_bytes, s.delivered_bytes, s.evicted_bytes, s.expired_bytes,
                  s.rejected_bytes, s.peak_count, s.peak_bytes, s.excess_count, s.excess_bytes,
                  s.accepted_over_limit, s.dropped, s.dropped_bytes},
      s.rejections);
}

template <class Sync>
class Twins {
 public:
  void step() {
    // Some programs are mostly plain pushes and pops.
    const std::uint64_t choice = plain_ && below(8) > 0 ? 8 + below(70) : below(100);
    if (loans_ && below(6) == 0) {
      borrow();
    } else if (choice < 50) {
      push(choice < 8 ? 2 + below(20) : 1);
    } else if (choice < 78) {
      const auto expected = model_.try_pop();
      RC_ASSERT(queue_.try_pop().value_or(0) == (expected ? expected->id : 0));
    } else if (choice < 84) {
      pop_batch();
    } else if (choice < 88) {
      model_.set_limits(any_limits());
      queue_.set_limits(model_.limits());
    } else if (choice < 93) {
      clock_.advance(Duration(below(5)));
      model_.set_time(clock_.now());
    } else if (choice < 96) {
      RC_ASSERT(queue_.expire() == model_.expire());
    } else if (choice < 99 || below(8) > 0) {
      queue_.shrink();
    } else {
      queue_.close();
      model_.close();
    }
    RC_ASSERT(all_of(queue_.stats()) == all_of(model_.stats()));
    RC_ASSERT_FALSE(losses_ != model_.losses() || queue_.limits() != model_.limits());
  }

 private:
  void push(std::uint64_t count) {
    std::optional<TimePoint> deadline;
    if (deadlines_ && below(2) == 0) deadline = clock_.now() + Duration(below(10));
    std::vector<std::uint64_t> ids;
    BatchResult expected;
    while (ids.size() < count) {
      ids.push_back(sizes_.size());
      sizes_.push_back(huge_sizes_ && below(4) == 0 ? kHuge >> below(5) : below(10));
      if (expected.accepted())
        expected.status = model_.try_push({ids.back(), sizes_.back(), deadline});
      if (expected.accepted()) ++expected.count;
    }
    const auto size_of = [this](std::uint64_t id) { return sizes_[id]; };
    if (count == 1) {
      RC_ASSERT_FALSE(queue_.try_push(ids[0], size_of(ids[0]), {.deadline = deadline}).status !=
                      expected.status);
      return;
    }
    const BatchResult result = queue_.try_push_batch(ids, size_of, {.deadline = deadline});
    RC_ASSERT_FALSE(result.count != expected.count || result.status != expected.status);
  }

  void borrow() {
    auto& batch = batches_[below(batches_.size())];
    if (batch.empty()) {
      const Budget budget{below(12), below(60)};
      std::vector<std::uint64_t> expected;
      for (const auto& message : model_.take(budget)) expected.push_back(message.id);
      batch = queue_.take(budget);
      RC_ASSERT(std::vector(batch.begin(), batch.end()) == expected);
    } else if (below(2) == 0) {
      const std::size_t count = 1 + below(batch.size());
      for (std::size_t i = 0; i < count; ++i) model_.commit(batch[i]);
      batch.commit(count);
    } else {
      for (const std::uint64_t id : batch) model_.give_back(id);
      batch.give_back();
    }
  }

  void pop_batch() {
    const Budget budget{below(12), below(60)};
    std::vector<std::uint64_t> expected;
    std::vector<std::uint64_t> taken;
    for (const auto& message : model_.try_pop_batch(budget)) expected.push_back(message.id);
    queue_.try_pop_batch(budget, [&taken](std::uint64_t id) { taken.push_back(id); });
    RC_ASSERT(taken == expected);
  }

  const bool plain_ = below(2) == 0;
  const bool deadlines_ = below(3) == 0;
  const bool huge_sizes_ = below(4) == 0;
  const bool loans_ = !huge_sizes_ && below(2) == 0;
  ManualClock clock_;
  std::vector<std::uint64_t> sizes_{0};
  std::vector<SequentialQueue::Loss> losses_;
  SequentialQueue model_{any_limits()};
  Queue<std::uint64_t, Sync> queue_{{.max_count = model_.limits().max_count,
                                     .max_bytes = model_.limits().max_bytes,
                                     .overflow = model_.limits().overflow,
                                     .clock = &clock_,
                                     .single_producer = below(3) == 0,
                                     .single_consumer = below(3) == 0},
                                    [this](std::uint64_t&& id, DropReason reason) {
                                      losses_.push_back({id, reason});
                                    }};
  std::array<Batch<std::uint64_t, Sync>, 3> batches_;
};

TEST(Property, MatchesTheModel) {
  EXPECT_TRUE(holds_in_random_programs<Twins<internal::NativeSync>>());
}
TEST(Property, MatchesTheModelInTinyBlocks) {
  EXPECT_TRUE(holds_in_random_programs<Twins<TinySync>>());
}

}  // namespace
}  // namespace weir::test
