// The QoS 1 messages that a client has received and not acknowledged, in the order of sending.
//
// A packet id is a place in a table, and the places in use form a list, so every step takes
// constant time whatever the order of acknowledgements. Holds at most 65,535. Not thread-safe.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "weir/mqtt/results.h"

namespace weir::mqtt::internal {

using PacketId = std::uint16_t;
inline constexpr PacketId kNoPacket = 0;

class Unacknowledged {
 public:
  struct Entry {
    Message message;  // Empty in a free place.
    PacketId previous = kNoPacket;
    PacketId next = kNoPacket;
    bool on_this_connection = false;
  };

  [[nodiscard]] std::uint16_t size() const { return size_; }
  [[nodiscard]] PacketId first() const { return first_; }

  [[nodiscard]] bool contains(PacketId id) const {
    return id != kNoPacket && id <= entries_.size() && entries_[id - 1U].message;
  }
  Entry& operator[](PacketId id) { return entries_[id - 1U]; }

  PacketId append(const Message& message) {
    if (free_ == kNoPacket) {
      entries_.emplace_back();
      free_ = static_cast<PacketId>(entries_.size());
    }
    const PacketId id = std::exchange(free_, (*this)[free_].next);
    (*this)[id] = {message, last_, kNoPacket, true};
    link_after(last_) = id;
    last_ = id;
    ++size_;
    return id;
  }

  void erase(PacketId id) {
    Entry& entry = (*this)[id];
    link_after(entry.previous) = entry.next;
    link_before(entry.next) = entry.previous;
    entry = {Message(), kNoPacket, free_, false};
    free_ = id;
    --size_;
  }

 private:
  PacketId& link_after(PacketId id) { return id == kNoPacket ? first_ : (*this)[id].next; }
  PacketId& link_before(PacketId id) { return id == kNoPacket ? last_ : (*this)[id].previous; }

  std::vector<Entry> entries_;
  PacketId first_ = kNoPacket;
  PacketId last_ = kNoPacket;
  PacketId free_ = kNoPacket;
  std::uint16_t size_ = 0;
};

}  // namespace weir::mqtt::internal
