// Uses every type of queue and each kind of call, so that tools/test-toolchains compiles them all.
// It needs neither exceptions nor RTTI.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/metrics.h"
#include "weir/queue.h"
#include "weir/record_queue.h"
#include "weir/sharded_queue.h"
#include "weir/spill.h"

namespace {

constexpr std::chrono::seconds kNoTime{0};

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "wrong: %s\n", what);
  std::exit(1);
}

// `push(expiry)` offers one message of one byte, and `pop()` says whether it found one.
void exercise(auto& queue, auto push, auto pop) {
  require(queue.ready_fd() >= 0 && queue.room_fd() >= 0, "the descriptors");
  queue.set_limits({.max_count = 3});
  require(push(weir::Expiry::after(kNoTime)).accepted() && queue.expire() == 1, "expiry");
  for (int i = 0; i < 3; ++i) require(push(weir::Expiry{}).accepted(), "a push");
  require(!push(weir::Expiry{}).accepted() && queue.front().has_value(), "a refusal");
  queue.take().give_back();
  require(pop() && !queue.flush_for(kNoTime), "a pop");
  queue.wait_batch({.max_count = 1}, kNoTime).commit();
  require(queue.try_pop_batch({}, [](const auto& /*message*/) {}) == 1, "a batch");
  queue.shrink();
  queue.close();
  require(queue.flush() && queue.empty() && queue.memory_bytes() > 0, "a flush");
  require(queue.stats().delivered == 3, "the statistics");
}

void exercise_values(auto& queue, auto& inlet) {
  std::string batch[] = {"a"};
  const auto size_of = [](const std::string& text) { return text.size(); };
  exercise(
      queue,
      [&](const weir::Expiry& expiry) {
        return weir::PushResult{inlet.push_batch(batch, size_of, expiry).status};
      },
      [&] {
        return queue.try_pop() &&
               inlet.push_for("b", 1ULL << 63, kNoTime).status == weir::PushStatus::kTooLarge;
      });
}

}  // namespace

int main(int argc, char** /*argv*/) {
  weir::MemoryPool pool({.capacity_bytes = 1000});
  const weir::Options options{.max_count = 1, .pool = &pool};
  const weir::Sink<std::string> sink = [](std::string&& /*lost*/, weir::DropReason /*why*/) {};
  // With an argument, it makes the one mistake that would have thrown.
  if (argc > 1) const weir::Queue<int> refused({.max_count = UINT64_MAX});

  weir::Queue<std::string> ordered(options, sink);
  exercise_values(ordered, ordered);
  weir::LaneQueue<std::string> lanes(options, sink);
  auto producer = lanes.producer();
  exercise_values(lanes, producer);
  weir::FlowQueue<std::string> flows(options, sink);
  auto flow = flows.flow("tenant");
  exercise_values(flows, flow);
  weir::ShardedQueue<std::string> shards({.shards = 2, .total_count = 9}, options, sink);
  exercise_values(shards, shards.shard(1));

  weir::RecordQueue records(options);
  const auto fill = [](std::span<std::byte> room) { room[0] = {}; };
  exercise(
      records, [&](const weir::Expiry& expiry) { return records.push(1, fill, expiry); },
      [&] { return records.pop([](auto /*record*/) {}) == weir::PopStatus::kDelivered; });

  weir::DiskBuffer disk({.max_bytes = 0});
  weir::SpillQueue<std::string> spill(disk, options, sink);
  exercise(
      spill, [&](const weir::Expiry& expiry) { return spill.push("a", 1, expiry); },
      [&] { return spill.pop().value.has_value(); });
}
