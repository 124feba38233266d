// Policies, and which of argument, policy and operator policy decides each setting of a queue.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weir/rabbitmq/table.h"
#include "weir/rabbitmq/version.h"

namespace weir::rabbitmq {

// Streams are known so that policies can be matched to them. They cannot be declared.
enum class QueueType : std::uint8_t { kClassic, kQuorum, kStream };

struct Policy {
  std::string name{};
  std::string pattern{};  // PCRE, unanchored.
  Table definition{};
  std::int64_t priority = 0;
  // Or queues, classic_queues, quorum_queues, streams, exchanges.
  std::string apply_to = "all";
  bool is_operator = false;
};

enum class Key : std::uint8_t {
  kMaxLength,
  kMaxLengthBytes,
  kOverflow,
  kMessageTtl,
  kDeadLetterExchange,
  kDeadLetterRoutingKey,
  kDeadLetterStrategy,
  kDeliveryLimit,
};
inline constexpr std::size_t kKeyCount = 8;

enum class Source : std::uint8_t { kDefault, kArgument, kPolicy, kOperatorPolicy };

// A value, and who gave it.
struct Claim {
  Value value{};  // std::monostate where there is none.
  Source source = Source::kDefault;
  std::string policy{};
};

struct Setting : Claim {
  std::vector<Claim> overrode{};
};

struct Settings {
  QueueType type = QueueType::kClassic;
  std::array<Setting, kKeyCount> by_key{};

  const Setting& operator[](Key key) const { return by_key[static_cast<std::size_t>(key)]; }
  Setting& operator[](Key key) { return by_key[static_cast<std::size_t>(key)]; }
};

// Either policy may be null. Both are taken to apply to the queue.
Settings effective_settings(QueueType type, const Table& arguments, const Policy* policy,
                            const Policy* operator_policy, Version version = {});

// As in a policy: "max-length". The argument has "x-" before it.
std::string_view to_string(Key key) noexcept;
std::string_view to_string(Source source) noexcept;
std::string_view to_string(QueueType type) noexcept;

}  // namespace weir::rabbitmq
