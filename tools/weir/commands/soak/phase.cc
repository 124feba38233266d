#include "tools/weir/commands/soak/phase.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::soak {
namespace {

constexpr std::array kStrategies{Overflow::kReject, Overflow::kDropIncoming, Overflow::kDropOldest,
                                 Overflow::kBlock, Overflow::kGrow};
constexpr std::array kTypeNames{"Queue",     "LaneQueue",    "RecordQueue",
                                "FlowQueue", "ShardedQueue", "SpillQueue"};

// A SpillQueue has only one strategy, and so gets more of that one's phases.
Type draw_type(bench::Random& random, Overflow overflow) {
  if (overflow == Overflow::kReject && random.below(3) == 0) return Type::kSpill;
  return static_cast<Type>(random.below(static_cast<std::uint64_t>(Type::kSpill)));
}

// A small queue makes its threads take turns, and a turn costs as much as hundreds of messages.
std::uint64_t messages_for(const Phase& phase) {
  constexpr std::uint64_t kMost = 1U << 18;
  if (phase.changing_limits) return kMost / 16;
  const Limits& limits = phase.limits;
  if (limits.overflow == Overflow::kDropOldest || limits.overflow == Overflow::kGrow) return kMost;
  const std::uint64_t room = std::min(limits.max_count.value_or(kMost),
                                      limits.max_bytes.value_or(kLargestLimit) / (kSizeBound / 2));
  return std::min(kMost, 1024 + 256 * room);
}

}  // namespace

Limits draw_limits(bench::Random& random, Overflow overflow) {
  constexpr std::array<std::uint64_t, 8> kCounts{1, 2, 3, 17, 64, 1000, 1025, 20'000};
  const auto count = [&] { return kCounts[random.below(kCounts.size())]; };
  Limits limits{.overflow = overflow};
  const std::uint64_t which = random.below(3);
  if (which != 0) limits.max_count = count();
  // At the smallest, some messages are too large.
  if (which != 1) limits.max_bytes = count() * (kSizeBound / 2) + kSizeBound / 4;
  return limits;
}

Phase draw_phase(std::uint64_t seed, std::uint64_t index, std::size_t threads,
                 std::uint64_t most_messages) {
  bench::Random random(seed, index);
  const auto one_in = [&random](std::uint64_t odds) { return random.below(odds) == 0; };
  Phase phase{.seed = random.below(std::uint64_t{1} << 32),
              .limits = draw_limits(random, kStrategies[index % kStrategies.size()])};
  phase.type = draw_type(random, phase.limits.overflow);
  phase.producers = 1 + random.below(threads - 1);
  phase.consumers = one_in(3) ? 1 : threads - phase.producers;
  // The other types are built with one payload each.
  const bool has_either_payload = phase.type == Type::kQueue || phase.type == Type::kLanes;
  phase.heap_payload = has_either_payload ? one_in(3) : phase.type != Type::kRecords;
  phase.batches = one_in(3);
  phase.waiting_pops = one_in(2);
  phase.expiry = one_in(4);
  phase.pool = one_in(4);
  phase.single_producer = phase.producers == 1 && one_in(2);
  phase.single_consumer = phase.consumers == 1 && one_in(2);
  phase.changing_limits = one_in(4);
  phase.shrinking = one_in(4);
  phase.short_lived_threads = one_in(4);
  phase.handles = phase.has_lanes() && !phase.single_producer && one_in(2);
  phase.loans = one_in(3);
  phase.by_priority = phase.type == Type::kFlows && one_in(3);
  phase.by_turns = phase.type == Type::kFlows && one_in(3);
  phase.shard_total = phase.type == Type::kShards && one_in(2);
  phase.messages_each =
      std::max<std::uint64_t>(std::min(messages_for(phase), most_messages) / phase.producers, 1);
  return phase;
}

std::string describe(const Phase& phase) {
  std::string text(to_string(phase.limits.overflow));
  text += io::cat(", ", kTypeNames[static_cast<std::size_t>(phase.type)]);
  if (phase.limits.max_count) text += io::cat(", max_count ", *phase.limits.max_count);
  if (phase.limits.max_bytes) text += io::cat(", max_bytes ", *phase.limits.max_bytes);
  text += io::cat(", ", phase.producers, phase.producers == 1 ? " producer, " : " producers, ",
                  phase.consumers, phase.consumers == 1 ? " consumer" : " consumers");
  for (const auto& [used, name] : {std::pair(phase.heap_payload, "heap payload"),
                                   {phase.batches, "batches"},
                                   {phase.waiting_pops, "waiting pops"},
                                   {phase.expiry, "expiry"},
                                   {phase.pool, "pool"},
                                   {phase.single_producer, "single_producer"},
                                   {phase.single_consumer, "single_consumer"},
                                   {phase.changing_limits, "set_limits"},
                                   {phase.shrinking, "shrink"},
                                   {phase.short_lived_threads, "short-lived threads"},

                                   {phase.handles, "producer handles"},
                                   {phase.loans, "take"},
                                   {phase.by_priority, "by_priority"},
                                   {phase.by_turns, "by_turns"},
                                   {phase.shard_total, "limits on the total"}}) {
    if (used) text += io::cat(", ", name);
  }
  return text;
}

}  // namespace weir::tool::soak
