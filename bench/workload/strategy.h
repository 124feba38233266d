// Which of the engine's queues a run uses, and what it does when it is full.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/overflow.h"

namespace weir::bench {

// kTotals is a ShardedQueue whose shards have no limits of their own, and share the sum of them.
enum class QueueKind : std::uint8_t { kPlain, kSpill, kFlows, kLanes, kRecords, kTotals };

struct Strategy {
  Overflow overflow = Overflow::kReject;
  QueueKind kind = QueueKind::kPlain;

  [[nodiscard]] bool spills() const { return kind == QueueKind::kSpill; }
  [[nodiscard]] std::string name() const;  // "reject", "spill", "shed" or "lanes:reject".
  friend bool operator==(const Strategy&, const Strategy&) = default;
};

inline constexpr Strategy kSpill{.kind = QueueKind::kSpill};
inline constexpr Strategy kShed{Overflow::kDropOldest, QueueKind::kFlows};

// Those that are compared on any traffic.
inline constexpr std::array<Strategy, 6> kStrategies{{{Overflow::kReject},
                                                      {Overflow::kDropIncoming},
                                                      {Overflow::kDropOldest},
                                                      {Overflow::kBlock},
                                                      {Overflow::kGrow},
                                                      kSpill}};

std::vector<Strategy> all_strategies();

// Also takes the names that brokers use. A queue's name alone, as in "lanes", means that it
// rejects.
std::optional<Strategy> parse_strategy(std::string_view name);

}  // namespace weir::bench
