// The messages in flight to one client: those it has yet to receive, and those it has yet to
// acknowledge. `length` counts neither. QoS 0 passes through without taking room. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "mqtt/shard_queue.h"
#include "mqtt/unacknowledged.h"
#include "weir/clock.h"
#include "weir/mqtt/results.h"

namespace weir::mqtt::internal {

class Window {
 public:
  // A new connection: whatever is unacknowledged will be sent again, first [MQTT 4.4].
  void open(std::uint16_t receive_maximum);
  // Drops the QoS 0 messages that were not received, and has no room until it is opened again.
  void close(QueueOwner& owner);
  // Drops everything in a closed window.
  void discard(QueueOwner& owner);

  [[nodiscard]] std::size_t in_flight() const { return unacknowledged_.size() + unsent_qos1_; }
  [[nodiscard]] bool has_room() const { return in_flight() < receive_maximum_; }
  // False if send() would do nothing.
  [[nodiscard]] bool may_send() const {
    return next_to_resend_ != kNoPacket || next_unsent_ < outbox_.size();
  }

  // QoS 1 needs has_room().
  void add(Message message, Qos qos) {
    if (outbox_.size() == outbox_.capacity() && next_unsent_ > outbox_.size() / 2) forget_sent();
    outbox_.push_back({std::move(message), qos});
    if (qos == Qos::kAtLeastOnce) ++unsent_qos1_;
  }

  // A message that became overdue before its first sending goes to `owner` instead.
  std::optional<Delivery> send(const Clock& clock, QueueOwner& owner);
  bool acknowledge(PacketId id);

 private:
  struct Unsent {
    Message message;
    Qos qos;
  };

  Delivery send_again();
  Message take_unsent();
  void forget_sent();

  std::vector<Unsent> outbox_;
  std::size_t next_unsent_ = 0;
  Unacknowledged unacknowledged_;
  std::uint16_t unsent_qos1_ = 0;
  std::uint16_t receive_maximum_ = 0;
  // After a resume with a smaller Receive Maximum, more can be in flight than this may reach.
  std::uint16_t sent_on_this_connection_ = 0;
  PacketId next_to_resend_ = kNoPacket;
};

}  // namespace weir::mqtt::internal
