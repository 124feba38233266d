// The queue's single-thread paths, for `weir counts`. Each runs once to warm up, and once inside
// weir_counted, whose instructions callgrind counts. Nothing here reads a real clock.
#include <array>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <utility>

#include "bench/counts/allocations.h"
#include "weir/queue.h"

extern "C" [[gnu::noinline]] void weir_counted(const std::function<void()>& body) {
  body();
  asm volatile("" ::: "memory");  // No tail call, so that callgrind sees this function return.
}

namespace {

using Queue = weir::Queue<std::uint64_t>;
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
void count(const char* name, std::uint64_t operations_a_call, Operation operation) {
  bool sound = true;
  const std::function<void()> body = [&] {
    bool all = true;
    for (std::uint64_t i = 0; i < kOperations; i += operations_a_call) all &= operation();
    sound &= all;
  };
  body();
  const std::uint64_t before = weir::bench::allocations_so_far();
  weir_counted(body);
  const std::uint64_t allocations = weir::bench::allocations_so_far() - before;
  if (!sound) {
    std::fprintf(stderr, "%s: the queue gave another answer than expected\n", name);
    std::exit(3);
  }
  print_path(name, allocations);
}

weir::Options limited(Overflow overflow) {
  weir::Options options = kLimited;
  options.overflow = overflow;
  return options;
}

void count_pair(const char* name, const weir::Options& options) {
  Queue queue(options);
  count(name, 1, [&] { return queue.push(7, kBytes).accepted() && queue.try_pop() == 7U; });
}

void count_push_when_full(const char* name, const weir::Options& options, weir::PushStatus answer) {
  Queue queue(options);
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

void count_bulk() {
  Queue queue(kLimited);
  count("pop/empty", 1, [&] { return !queue.try_pop(); });
  count("fill_drain", kDepth, [&] {
    bool sound = true;
    for (std::uint64_t i = 0; i < kDepth; ++i) sound &= queue.try_push(i, kBytes).accepted();
    for (std::uint64_t i = 0; i < kDepth; ++i) sound &= queue.try_pop() == i;
    return sound;
  });
  std::array<std::uint64_t, 32> batch{};
  count("push_pop/batch:32", batch.size(), [&] {
    return queue.try_push_batch(batch, [](std::uint64_t) { return kBytes; }).accepted() &&
           queue.try_pop_batch({}, [](std::uint64_t) {}) == batch.size();
  });
}

}  // namespace

int main() {
  std::printf("{\"build\": \"%s\", \"paths\": [", WEIR_BUILD);
  count_pairs();
  count_overflow();
  count_bulk();
  std::printf("]}\n");
}
