// A message as it is published, and as it is delivered.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/internal/shared_payload.h"
#include "weir/rabbitmq/table.h"
#include "weir/saturating.h"

namespace weir::rabbitmq {

namespace internal {
class Messages;
}

// The broker copies what it keeps, once, however many queues the message goes to.
struct Publication {
  std::string_view exchange{};  // "" routes to the queue that the routing key names.
  std::string_view routing_key{};
  std::string_view body{};
  std::string_view id{};
  bool mandatory = false;
  // At most ten years, as in RabbitMQ; or the longest duration, which means never.
  std::optional<Saturating<std::chrono::milliseconds>> expiration{};
  const Table* headers = nullptr;
  // For simulations: the size to count in place of the body's own.
  std::optional<std::uint64_t> bytes{};
};

enum class DeathReason : std::uint8_t { kMaxlen, kExpired, kRejected, kDeliveryLimit };

std::string_view to_string(DeathReason reason) noexcept;

// One entry of the x-death header.
struct Death {
  std::string queue;
  DeathReason reason = DeathReason::kMaxlen;
  std::uint64_t count = 1;
};

// An immutable handle. Copies, in any queue and on any thread, share one payload.
class Message {
 public:
  explicit Message(const Publication& publication);

  [[nodiscard]] std::string_view id() const noexcept { return payload_.text(kId); }
  [[nodiscard]] std::string_view body() const noexcept { return payload_.text(kBody); }
  // What the limits count.
  [[nodiscard]] std::uint64_t bytes() const noexcept { return payload_.header().bytes; }

  // Dead-lettering replaces the exchange, may replace the key, and removes the expiration.
  [[nodiscard]] std::string_view exchange() const noexcept {
    return history_ ? history_->exchange : payload_.text(kExchange);
  }
  [[nodiscard]] std::string_view routing_key() const noexcept {
    return history_ ? history_->routing_key : payload_.text(kRoutingKey);
  }
  [[nodiscard]] std::optional<std::chrono::milliseconds> expiration() const noexcept {
    return history_ ? std::nullopt : payload_.header().expiration;
  }

  // A published header, or one of x-first-death-* and x-last-death-*.
  [[nodiscard]] std::optional<Value> header(std::string_view name) const;

  // Latest first.
  [[nodiscard]] std::span<const Death> deaths() const noexcept {
    return history_ ? std::span<const Death>(history_->deaths) : std::span<const Death>();
  }

 private:
  friend class internal::Messages;

  enum Text : std::size_t { kExchange, kRoutingKey, kId, kBody, kTexts };

  struct Properties {
    std::uint64_t bytes;
    std::optional<std::chrono::milliseconds> expiration;
    std::unique_ptr<const Table> headers;
  };
  using Payload = weir::internal::SharedPayload<Properties, kTexts>;

  struct History {
    std::string exchange;
    std::string routing_key;
    std::string previous_exchange;
    Death first;
    bool delivery_failed;
    std::vector<Death> deaths;
  };

  Message(Payload payload, std::shared_ptr<const History> history) noexcept
      : payload_(std::move(payload)), history_(std::move(history)) {}

  Payload payload_;
  std::shared_ptr<const History> history_;
};

}  // namespace weir::rabbitmq
