// What one thread saw of a phase. It keeps a bit for each message, so the audit is exact, and
// shares nothing, so it adds no ordering that could hide a race.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/weir/commands/soak/message.h"
#include "tools/weir/commands/soak/phase.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::tool::soak {

// A record has room for its id.
constexpr std::uint64_t stated_bytes(Type type, Id id) {
  const std::uint64_t bytes = (id * 0x9e3779b97f4a7c15 >> 32) % kSizeBound;
  return type == Type::kRecords ? std::max<std::uint64_t>(bytes, sizeof id) : bytes;
}

// Adding a message twice leaves `count` above the number of bits.
struct Messages {
  explicit Messages(const Phase& phase)
      : type(phase.type), bits(phase.producers * phase.messages_each / 64 + 1) {}

  void add(Id id) {
    bits[id / 64] |= std::uint64_t{1} << id % 64;
    ++count;
    bytes += stated_bytes(type, id);
  }

  Type type;
  std::vector<std::uint64_t> bits;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

struct alignas(128) Witness {
  explicit Witness(const Phase& watched)
      : phase(watched),
        accepted(watched),
        rejected(watched),
        delivered(watched),
        evicted(watched),
        expired(watched),
        returned(watched),
        next_from(watched.producers) {}

  void saw_delivery(Id id) {
    if (!is_known(id)) return;
    Id& next = next_from[id / phase.messages_each];
    // The same id again is a duplicate, which the audit names.
    if (id + 1 < next && phase.is_ordered()) complain_of_order(id, next - 1);
    next = id + 1;
    delivered.add(id);
  }

  void saw_drop(Id id, DropReason reason) {
    if (!is_known(id)) return;
    if (reason == DropReason::kEvicted) evicted.add(id);
    if (reason == DropReason::kExpired) expired.add(id);
    if (reason == DropReason::kRefused) returned.add(id);
  }

  // Statistics that were read while other threads ran.
  void saw_stats(const Stats& stats);

  // Only the first complaint is kept.
  void complain(std::string what);

  Phase phase;
  Messages accepted;
  Messages rejected;
  Messages delivered;
  Messages evicted;
  Messages expired;
  Messages returned;          // Refused, and then found with the caller or given to the sink.
  std::vector<Id> next_from;  // By producer.
  std::string complaint;

 private:
  bool is_known(Id id) {
    const bool known = id < phase.producers * phase.messages_each;
    if (!known) complain("a message is corrupt: nobody sent it");
    return known;
  }
  void complain_of_order(Id id, Id earlier);
};

}  // namespace weir::tool::soak
