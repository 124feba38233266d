#include "tests/engine/queue/helpers.h"
#include "weir/lane_queue.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

TEST(TakeAcrossSources, AGivenBackBatchIsTakenAgainAsItWas) {
  const auto check = [](auto& queue) {
    const Ints first = contents(queue.take({150}));
    EXPECT_EQ(first.size(), 150U);
    EXPECT_EQ(contents(queue.take({150})), first);
  };
  ShardedQueue<int> shards(3);
  LaneQueue<int> lanes;
  for (int source = 0; source < 3; ++source) {
    const Ints values = range(100 * source, 100 * source + 99);
    push_all(shards.shard(static_cast<std::size_t>(source)), values);
    std::jthread([&] { push_all(lanes, values); }).join();
  }
  check(shards);
  check(lanes);
  EXPECT_EQ(drain(shards.shard(1)), range(100, 199));
}

}  // namespace
}  // namespace weir::test
