#include <array>
#include <string>

#include "tests/engine/broker/last_reply.h"
#include "tests/engine/queue/helpers.h"
#include "weir/flow_queue.h"

namespace weir::test {
namespace {

constexpr int kProducers = 3;
constexpr int kEach = 4000;

// Opens a flow for each push, so that flows are freed and made again under the traffic.
void produce(FlowQueue<int>& queue, int producer, bool with_gauges) {
  for (int i = 0; i < kEach; ++i) {
    const int flow = i * 7 % 40;
    queue.flow(std::to_string(flow), {flow % 3, 1 + flow % 2, with_gauges && flow < 4})
        .push(producer * kEach + i, static_cast<std::uint64_t>(1 + i % 9));
  }
}

TEST(FlowThreads, EachProducersOrderHoldsAcrossFlowsAndRetries) {
  for (const Overflow overflow : {Overflow::kBlock, Overflow::kDropOldest}) {
    FlowQueue<int> queue({.max_bytes = 300, .overflow = overflow});
    std::atomic<int> finished = 0;
    std::array<int, kProducers> last{-1, -1, -1};
    on_threads(kProducers + 1, [&](int index) {
      if (index < kProducers) {
        produce(queue, index, false);
        if (++finished == kProducers) queue.close();
        return;
      }
      for (std::size_t round = 0;; ++round) {
        auto batch = queue.wait_batch({.max_count = 8}, 0ms);
        if (batch.empty()) return;
        const std::size_t sent = std::min(round % 9, batch.size());
        for (std::size_t i = 0; i < sent; ++i) {
          EXPECT_LT(std::exchange(last[static_cast<std::size_t>(batch[i] / kEach)], batch[i]),
                    batch[i]);
        }
        batch.commit(sent);
      }
    });
    const Stats stats = queue.stats();
    EXPECT_EQ(stats.delivered + stats.evicted + stats.rejected, kProducers * kEach);
    EXPECT_TRUE(overflow != Overflow::kBlock || stats.delivered == kProducers * kEach);
  }
}

TEST(FlowThreads, EachMessageIsAccountedForOnceAndTheLimitsHold) {
  for (const Serving serving : {Serving{}, Serving{true, true}}) {
    std::vector<std::atomic<int>> seen(std::size_t{kProducers} * kEach);
    const auto see = [&](int id) { ++seen[static_cast<std::size_t>(id)]; };
    FlowQueue<int> queue(
        {.max_count = 50, .max_bytes = 250, .overflow = Overflow::kDropOldest},
        [&](int&& id, DropReason) { see(id); }, serving);
    std::atomic<int> finished = 0;
    on_threads(kProducers + 3, [&](int index) {
      if (index < kProducers) {
        produce(queue, index, true);
        if (++finished == kProducers) queue.close();
      } else if (index == kProducers) {
        while (auto id = queue.pop()) see(*id);
      } else if (index == kProducers + 1) {
        while (!queue.closed()) {
          auto batch = queue.wait_batch({.max_count = 4}, 0ms);
          if (!batch.empty()) see(batch[0]);
          batch.commit(1);
        }
      } else {
        for (; !queue.closed(); std::this_thread::sleep_for(200us)) {
          EXPECT_LE(queue.stats().bytes, 250U);
          for (const FlowStats& flow : queue.flow_stats()) EXPECT_LE(flow.stats.count, 50U);
          queue.shrink();
        }
      }
    });
    for (const int id : drain(queue)) see(id);
    const Stats stats = queue.stats();
    EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), stats.accepted);
    EXPECT_EQ(std::count(seen.begin(), seen.end(), 0), stats.rejected);
    EXPECT_EQ(stats.accepted + stats.rejected, seen.size());
    EXPECT_EQ(stats.accepted_bytes, stats.delivered_bytes + stats.evicted_bytes);
    EXPECT_EQ(stats.count + stats.bytes, 0U);
    EXPECT_THAT(queue.flow_stats(), IsEmpty());
  }
}

TEST(FlowThreads, AQueueMayBeDestroyedAsSoonAsItsLastReplyIsSeen) {
  struct Scene {
    void reply() { queue.flow("reply").push(1, 1); }
    void await() { EXPECT_EQ(queue.pop().value, 1); }
    FlowQueue<int> queue;
  };
  destroy_on_reply<Scene>();
}

}  // namespace
}  // namespace weir::test
