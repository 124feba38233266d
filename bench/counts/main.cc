// The queue's single-thread paths, for `weir counts`. Each runs once to warm up, and once between
// two calls of weir_count_mark, where callgrind counts it. Nothing here reads a real clock.
#include <array>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <span>
#include <string>
#include <utility>

#include "bench/counts/allocations.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/queue.h"
#include "weir/record_queue.h"
#include "weir/sharded_queue.h"

extern "C" [[gnu::noinline]] void weir_count_mark() { asm volatile("" ::: "memory"); }

namespace {

// Not inlined, so that the counted run executes the same code as the warm-up.
[[gnu::noinline]] void run_counted(const std::function<void()>& body) {
  weir_count_mark();
  body();
  weir_count_mark();
  asm volatile("" ::: "memory");  // No tail call, which callgrind may miss on ARM64.
}

using Queue = weir::Queue<std::uint64_t>;
using LaneQueue = weir::LaneQueue<std::uint64_t>;
using weir::Overflow;

constexpr std::uint64_t kOperations = 16'384;
constexpr std::uint64_t kDepth = 256;
constexpr std::uint64_t kBytes = 100;
constexpr weir::Options kLimited{.max_count = kDepth, .max_bytes = 2 * kDepth * kBytes};

void print_path(const char* name, std::uint64_t allocations) {
  static const char* separator = "";
  std::printf("%s\n  {\"name\": \"%s\", \"operations\": %" PRIu64 ", \"allocations\": %" PRIu64 "}",
              std::exchange(separator, ","), name, kOperations, allocations);
}

// `operation` returns whether the queue answered as the path's name says.
template <class Operation>
void count(const std::string& name, std::uint64_t operations_a_call, Operation operation) {
  bool sound = true;
  const std::function<void()> body = [&] {
    bool all = true;
    for (std::uint64_t i = 0; i < kOperations; i += operations_a_call) all &= operation();
    sound &= all;
  };
  body();
  const std::uint64_t before = weir::bench::allocations_so_far();
  run_counted(body);
  const std::uint64_t allocations = weir::bench::allocations_so_far() - before;
  if (!sound) {
    std::fprintf(stderr, "%s: the queue gave another answer than expected\n", name.c_str());
    std::exit(3);
  }
  print_path(name.c_str(), allocations);
}

weir::Options limited(Overflow overflow) {
  weir::Options options = kLimited;
  options.overflow = overflow;
  return options;
}

template <class AnyQueue = Queue>
void count_pair(const char* name, const weir::Options& options) {
  AnyQueue queue(options);
  count(name, 1, [&] { return queue.push(7, kBytes).accepted() && queue.try_pop() == 7U; });
}

template <class AnyQueue = Queue>
void count_push_when_full(const char* name, const weir::Options& options, weir::PushStatus answer) {
  AnyQueue queue(options);
  for (std::uint64_t i = 0; i < kDepth; ++i) queue.try_push(i, kBytes);
  count(name, 1, [&] { return queue.try_push(7, kBytes).status == answer; });
}

void count_pairs() {
  count_pair("push_pop/reject", kLimited);
  count_pair("push_pop/drop-oldest", limited(Overflow::kDropOldest));
  count_pair("push_pop/block", limited(Overflow::kBlock));
  count_pair("push_pop/unlimited", {});
  count_pair("push_pop/single_sides",
             {.max_count = kDepth, .single_producer = true, .single_consumer = true});
  const weir::ManualClock clock;
  count_pair("push_pop/ttl",
             {.max_count = kDepth, .ttl = std::chrono::seconds(1), .clock = &clock});
  weir::MemoryPool pool({.capacity_bytes = 1 << 20});
  count_pair("push_pop/pool", {.max_count = kDepth, .pool = &pool});
}

void count_overflow() {
  using enum weir::PushStatus;
  count_push_when_full("full/reject", kLimited, kCountLimit);
  count_push_when_full("full/drop-incoming", limited(Overflow::kDropIncoming), kCountLimit);
  count_push_when_full("full/drop-oldest", limited(Overflow::kDropOldest), kAccepted);
  count_push_when_full("full/drop-oldest-by-bytes",
                       {.max_bytes = kDepth * kBytes, .overflow = Overflow::kDropOldest},
                       kAccepted);
  count_push_when_full("full/grow", limited(Overflow::kGrow), kAccepted);
}

template <class AnyQueue>
void count_bulk(const std::string& prefix) {
  AnyQueue queue(kLimited);
  count(prefix + "pop/empty", 1, [&] { return !queue.try_pop(); });
  count(prefix + "fill_drain", kDepth, [&] {
    bool sound = true;
    for (std::uint64_t i = 0; i < kDepth; ++i) sound &= queue.try_push(i, kBytes).accepted();
    for (std::uint64_t i = 0; i < kDepth; ++i) sound &= queue.try_pop() == i;
    return sound;
  });
  std::array<std::uint64_t, 32> batch{};
  count(prefix + "push_pop/batch:32", batch.size(), [&] {
    return queue.try_push_batch(batch, [](std::uint64_t) { return kBytes; }).accepted() &&
           queue.try_pop_batch({}, [](std::uint64_t) {}) == batch.size();
  });
  count(prefix + "push_take/commit:32", batch.size(), [&] {
    const bool pushed =
        queue.try_push_batch(batch, [](std::uint64_t) { return kBytes; }).accepted();
    auto taken = queue.take();
    const bool whole = taken.size() == batch.size();
    taken.commit();
    return pushed && whole;
  });
  for (const std::uint64_t message : batch) queue.try_push(message, kBytes);
  count(prefix + "take/give_back:32", batch.size(),
        [&] { return queue.take().size() == batch.size(); });
}

void count_lanes() {
  using enum weir::PushStatus;
  count_pair<LaneQueue>("lanes/push_pop/reject", kLimited);
  count_push_when_full<LaneQueue>("lanes/full/reject", kLimited, kCountLimit);
  count_push_when_full<LaneQueue>("lanes/full/drop-oldest", limited(Overflow::kDropOldest),
                                  kAccepted);
  count_bulk<LaneQueue>("lanes/");
}

void count_records() {
  const auto fill = [](std::span<std::byte> room) { room.front() = std::byte{7}; };
  const auto read = [](std::span<const std::byte> /*record*/) {};
  weir::RecordQueue queue(limited(Overflow::kDropOldest));
  count("records/push_pop", 1,
        [&] { return queue.push(kBytes, fill).accepted() && queue.try_pop(read); });
  count("records/full/drop-oldest", 1, [&] { return queue.push(kBytes, fill).accepted(); });
}

void count_flows() {
  weir::FlowQueue<std::uint64_t> queue(limited(Overflow::kDropOldest));
  auto flow = queue.flow("one");
  count("flows/push_pop", 1,
        [&] { return flow.push(7, kBytes).accepted() && queue.try_pop() == 7U; });
  count("flows/full/drop-oldest", 1, [&] { return flow.push(7, kBytes).accepted(); });
}

void count_shards_total() {
  const weir::Sharding sharding{.shards = 4, .total_count = kDepth};
  weir::ShardedQueue<std::uint64_t> queue(sharding, {.overflow = Overflow::kDropOldest});
  count("shards/push_pop/total", 1,
        [&] { return queue.push("key", 7, kBytes).accepted() && queue.try_pop() == 7U; });
  count("shards/full/drop-oldest", 1, [&] { return queue.push("key", 7, kBytes).accepted(); });
}

}  // namespace

int main() {
  std::printf("{\"build\": \"%s\", \"paths\": [", WEIR_BUILD);
  count_pairs();
  count_overflow();
  count_bulk<Queue>("");
  count_lanes();
  count_records();
  count_flows();
  count_shards_total();
  std::printf("]}\n");
}
