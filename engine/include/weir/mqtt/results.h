// What calls on the MQTT model answer.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/shared_payload.h"
#include "weir/memory_pool.h"
#include "weir/mqtt/options.h"

namespace weir::mqtt {

// The values of both enums are MQTT 5's reason codes.
enum class PublishStatus : std::uint8_t {
  kSuccess = 0x00,  // Also when a subscriber's queue was full, or lost a message to make room.
  kNoMatchingSubscribers = 0x10,
  kTopicNameInvalid = 0x90,
  kPacketTooLarge = 0x95,
  kQuotaExceeded = 0x97,
};

enum class SubscribeStatus : std::uint8_t {
  kGrantedQos0 = 0x00,
  kGrantedQos1 = 0x01,
  kNotConnected = 0x80,
  kTopicFilterInvalid = 0x8F,
  kSharedSubscriptionsNotSupported = 0x9E,
};

// A real publisher is told nothing at QoS 0; here it gets the same answers.
struct PublishResult {
  PublishStatus status = PublishStatus::kSuccess;
  bool disk_refused = false;  // Whether kQuotaExceeded came from the disk buffer, not from memory.
  // It came from on_loss, and will be published before the call that ran on_loss returns. If it is
  // refused then, on_loss hears of that as LossReason::kRefused.
  bool deferred = false;

  [[nodiscard]] constexpr bool accepted() const noexcept {
    return status == PublishStatus::kSuccess || status == PublishStatus::kNoMatchingSubscribers;
  }
};

[[nodiscard]] std::string_view to_string(PublishStatus status) noexcept;
[[nodiscard]] std::string_view to_string(SubscribeStatus status) noexcept;

namespace internal {

struct MessageHeader {
  std::shared_ptr<MemoryPool> pool;  // Keeps `lease` valid in a Delivery that outlives the broker.
  PoolLease lease;
  std::optional<TimePoint> deadline;
  std::uint32_t padding;
};

using Message = weir::internal::SharedPayload<MessageHeader, 3>;

inline std::string_view topic_of(const Message& message) noexcept { return message.text(0); }
inline std::string_view payload_of(const Message& message) noexcept { return message.text(1); }
inline std::string_view tag_of(const Message& message) noexcept { return message.text(2); }

class Window;

}  // namespace internal

// One message as a subscriber receives it. All deliveries of a message share its bytes, which stay
// charged to their shard's pool for as long as any of them is kept.
class Delivery {
 public:
  [[nodiscard]] std::string_view topic() const noexcept { return internal::topic_of(message_); }
  [[nodiscard]] std::string_view payload() const noexcept { return internal::payload_of(message_); }
  [[nodiscard]] std::string_view tag() const noexcept { return internal::tag_of(message_); }
  [[nodiscard]] std::uint32_t padding() const noexcept { return message_.header().padding; }
  [[nodiscard]] std::optional<TimePoint> deadline() const noexcept {
    return message_.header().deadline;
  }

  [[nodiscard]] Qos qos() const noexcept {
    return packet_id_ == 0 ? Qos::kAtMostOnce : Qos::kAtLeastOnce;
  }
  // 0 at QoS 0. Once acknowledged, an id is used again.
  [[nodiscard]] std::uint16_t packet_id() const noexcept { return packet_id_; }
  // Whether an earlier connection received it too.
  [[nodiscard]] bool dup() const noexcept { return dup_; }

 private:
  friend class internal::Window;

  Delivery(internal::Message message, std::uint16_t packet_id, bool dup) noexcept
      : message_(std::move(message)), packet_id_(packet_id), dup_(dup) {}

  internal::Message message_;
  std::uint16_t packet_id_;
  bool dup_;
};

}  // namespace weir::mqtt
