// The messages that contenders carry, and the books that show none was lost, duplicated or
// reordered. Keeping them costs a few arithmetic instructions a message, the same for everybody.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <numeric>

#include "bench/harness/spin.h"
#include "weir/results.h"

namespace weir::bench {

// From the top: the lane (a producer, or a producer and a shard), a sequence number that rises
// within the lane, and the stated size. Never 0. The size travels in the message so that peers need
// not store it.
using MessageId = std::uint64_t;
inline constexpr unsigned kSequenceShift = 16;
inline constexpr unsigned kLaneShift = 50;
inline constexpr std::uint64_t kMostLanes = std::uint64_t{1} << (64 - kLaneShift);

inline constexpr std::uint64_t kLargestStatedBytes = (std::uint64_t{1} << kSequenceShift) - 1;

constexpr std::uint64_t stated_bytes(MessageId id) noexcept { return id & kLargestStatedBytes; }

constexpr std::uint64_t scramble(std::uint64_t value) noexcept {
  return value * 0x9e3779b97f4a7c15;
}

// Messages, in no order. The checksum is not linear, so losses and duplicates do not cancel.
struct MessageSet {
  std::uint64_t count = 0;
  std::uint64_t checksum = 0;

  void add(MessageId id) noexcept {
    ++count;
    checksum += scramble(id) ^ (scramble(id) >> 32);
  }
  MessageSet& operator+=(const MessageSet& other) noexcept {
    count += other.count;
    checksum += other.checksum;
    return *this;
  }
};

// Each payload has a Message, which weir and the mutexes hold, and a trivially copyable Wire form
// for the rings. Every byte of a message is written by make() and read by id().

struct WordPayload {
  using Message = std::uint64_t;
  using Wire = Message;
  static Message make(MessageId id) noexcept { return id; }
  static MessageId id(Message message) noexcept { return message; }
  static std::uint64_t bytes(Message message) noexcept { return stated_bytes(message); }
  static Wire to_wire(Message message) noexcept { return message; }
  static Message from_wire(Wire wire) noexcept { return wire; }
};

struct LinePayload {
  using Message = std::array<std::uint64_t, 8>;
  using Wire = Message;
  static Message make(MessageId id) noexcept { return {id, id, id, id, id, id, id, id}; }
  // A torn message gives an id that nobody sent.
  static MessageId id(const Message& m) noexcept {
    return m[0] + m[1] + m[2] + m[3] + m[4] + m[5] + m[6] + m[7] - 7 * m[0];
  }
  static std::uint64_t bytes(const Message& message) noexcept { return stated_bytes(message[0]); }
  static const Wire& to_wire(const Message& message) noexcept { return message; }
  static Message from_wire(const Wire& wire) noexcept { return wire; }
};

struct HeapPayload {
  using Message = std::unique_ptr<std::uint64_t[]>;
  using Wire = std::uint64_t;
  // Of every message. It changes only between measurements.
  alignas(kLineIsolation) static inline std::size_t words = 8;

  static Message make(MessageId id) {
    const std::size_t count = words;
    Message message = std::make_unique_for_overwrite<std::uint64_t[]>(count);
    std::fill_n(message.get(), count, id);
    return message;
  }
  static MessageId id(const Message& message) noexcept {
    return std::accumulate(message.get(), message.get() + words, (1 - words) * message[0]);
  }
  static std::uint64_t bytes(const Message& message) noexcept { return stated_bytes(message[0]); }
  static Wire to_wire(Message message) noexcept { return std::bit_cast<Wire>(message.release()); }
  static Message from_wire(Wire wire) noexcept {
    return Message(std::bit_cast<std::uint64_t*>(wire));
  }
};

// What reached the sink on this thread.
struct Discards {
  MessageSet dropped;  // Accepted, then evicted or expired.
  std::uint64_t refused = 0;
};
inline constinit thread_local Discards thread_discards;

// The sink of every contender.
template <class Payload>
void discard(typename Payload::Message&& message, DropReason reason) noexcept {
  if (reason == DropReason::kRefused) {
    ++thread_discards.refused;
  } else {
    thread_discards.dropped.add(Payload::id(message));
  }
}

}  // namespace weir::bench
