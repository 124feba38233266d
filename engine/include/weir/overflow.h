// What a queue does with a message that does not fit, and the names that people use for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weir {

enum class Overflow : std::uint8_t {
  kReject,        // Refused; the caller keeps it.
  kDropIncoming,  // Refused and moved to the sink.
  kDropOldest,    // Accepted; the oldest messages go to the sink.
  kBlock,         // The caller waits for room, a deadline or close().
  kGrow,          // Accepted; only a memory pool bounds the queue.
};

namespace internal {

struct OverflowName {
  std::string_view name;
  Overflow value;
};

// A strategy's own name comes before the names that brokers give it.
inline constexpr OverflowName kOverflowNames[]{
    {"reject", Overflow::kReject},
    {"drop-incoming", Overflow::kDropIncoming},
    {"drop-oldest", Overflow::kDropOldest},
    {"block", Overflow::kBlock},
    {"grow", Overflow::kGrow},
    {"reject-publish", Overflow::kReject},
    {"reject-publish-dlx", Overflow::kDropIncoming},
    {"drop-head", Overflow::kDropOldest},
    {"DropOldest", Overflow::kDropOldest},
    {"None", Overflow::kGrow},
};

}  // namespace internal

// Empty for a value that is no strategy.
constexpr std::string_view to_string(Overflow overflow) noexcept {
  for (const auto& [name, value] : internal::kOverflowNames) {
    if (value == overflow) return name;
  }
  return {};
}

constexpr std::optional<Overflow> parse_overflow(std::string_view text) noexcept {
  for (const auto& [name, value] : internal::kOverflowNames) {
    if (name == text) return value;
  }
  return std::nullopt;
}

}  // namespace weir
