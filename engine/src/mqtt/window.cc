#include "mqtt/window.h"

namespace weir::mqtt::internal {

void Window::open(std::uint16_t receive_maximum) {
  receive_maximum_ = receive_maximum;
  sent_on_this_connection_ = 0;
  next_to_resend_ = unacknowledged_.first();
  for (PacketId id = next_to_resend_; id != kNoPacket; id = unacknowledged_[id].next) {
    unacknowledged_[id].on_this_connection = false;
  }
}

void Window::close(QueueOwner& owner) {
  receive_maximum_ = 0;
  forget_sent();
  std::erase_if(outbox_, [&](const Unsent& unsent) {
    const bool dropped = unsent.qos == Qos::kAtMostOnce;
    if (dropped) owner.on_dropped(unsent.message, LossReason::kQos0Dropped);
    return dropped;
  });
  if (in_flight() == 0) *this = Window();  // An idle session keeps no buffers.
}

void Window::discard(QueueOwner& owner) {
  for (PacketId id = unacknowledged_.first(); id != kNoPacket; id = unacknowledged_[id].next) {
    owner.on_dropped(unacknowledged_[id].message, LossReason::kSessionEnded);
  }
  for (const Unsent& unsent : outbox_) owner.on_dropped(unsent.message, LossReason::kSessionEnded);
  *this = Window();
}

std::optional<Delivery> Window::send(const Clock& clock, QueueOwner& owner) {
  const bool has_quota = sent_on_this_connection_ < receive_maximum_;
  if (has_quota && next_to_resend_ != kNoPacket) return send_again();
  while (next_unsent_ < outbox_.size()) {
    const Unsent& head = outbox_[next_unsent_];
    const std::optional<TimePoint> deadline = head.message.header().deadline;
    if (deadline && *deadline <= clock.now()) {
      owner.on_dropped(take_unsent(), LossReason::kExpired);
      continue;
    }
    if (head.qos == Qos::kAtMostOnce) return Delivery(take_unsent(), kNoPacket, false);
    if (!has_quota) break;
    const PacketId id = unacknowledged_.append(head.message);
    ++sent_on_this_connection_;
    return Delivery(take_unsent(), id, false);
  }
  return std::nullopt;
}

bool Window::acknowledge(PacketId id) {
  if (!unacknowledged_.contains(id)) return false;
  if (unacknowledged_[id].on_this_connection) --sent_on_this_connection_;
  if (id == next_to_resend_) next_to_resend_ = unacknowledged_[id].next;
  unacknowledged_.erase(id);
  return true;
}

Delivery Window::send_again() {
  Unacknowledged::Entry& entry = unacknowledged_[next_to_resend_];
  entry.on_this_connection = true;
  ++sent_on_this_connection_;
  return {entry.message, std::exchange(next_to_resend_, entry.next), true};
}

Message Window::take_unsent() {
  Unsent& head = outbox_[next_unsent_++];
  if (head.qos == Qos::kAtLeastOnce) --unsent_qos1_;
  Message message = std::move(head.message);
  if (next_unsent_ == outbox_.size()) forget_sent();
  return message;
}

void Window::forget_sent() {
  const auto sent = static_cast<std::ptrdiff_t>(std::exchange(next_unsent_, 0));
  outbox_.erase(outbox_.begin(), outbox_.begin() + sent);
}

}  // namespace weir::mqtt::internal
