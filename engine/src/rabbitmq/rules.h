// A queue's settings in the form that it acts on.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "weir/rabbitmq/settings.h"

namespace weir::rabbitmq::internal {

inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// What a quorum queue makes of a prefetch of 0.
inline constexpr std::uint64_t kQuorumUnlimitedPrefetch = 2000;

enum class Strategy : std::uint8_t { kDropHead, kRejectPublish, kRejectPublishDlx };

struct Rules {
  std::uint64_t max_count = kUnlimited;
  std::uint64_t max_bytes = kUnlimited;
  Strategy strategy = Strategy::kDropHead;       // Never kRejectPublishDlx on a quorum queue.
  std::optional<std::chrono::milliseconds> ttl;  // It may be more than a Duration can hold.
  std::uint64_t delivery_limit = kUnlimited;
  bool nack_counts = true;  // Toward the delivery limit.
  bool requeues_to_tail = false;
  std::optional<std::string> dead_letter_exchange;
  std::optional<std::string> dead_letter_routing_key;
  bool at_least_once = false;  // Only on a quorum queue with reject-publish and an exchange.

  static Rules from(const Settings& settings, Version version);

  [[nodiscard]] bool has_limit() const noexcept {
    return max_count != kUnlimited || max_bytes != kUnlimited;
  }
  [[nodiscard]] bool exceeded_by(std::uint64_t count, std::uint64_t bytes) const noexcept {
    return count > max_count || bytes > max_bytes;
  }

  friend bool operator==(const Rules&, const Rules&) = default;
};

}  // namespace weir::rabbitmq::internal
