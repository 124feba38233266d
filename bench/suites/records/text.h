// What the record cases send: 20 to 2,000 bytes that the producer copies out of a buffer of its
// own.
//
// A message reaches each adapter as a bare id. So the copy, and any allocation for it, are part of
// what a push costs, and every contender is measured against the same empty loop.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "bench/contenders/contender.h"

namespace weir::bench {

struct TextPayload {
  static constexpr bool kStatesItsOwnSize = true;
  static constexpr std::size_t kSmallest = 20;
  static constexpr std::size_t kLargest = 2000;
  using Message = MessageId;

  static Message make(MessageId id) noexcept {
    const std::uint64_t chance = scramble(id >> kSequenceShift) >> 32;
    return id - stated_bytes(id) + kSmallest + (chance * (kLargest - kSmallest + 1) >> 32);
  }
  static MessageId id(Message message) noexcept { return message; }

  static void write(MessageId id, std::span<std::byte> room) noexcept {
    std::memcpy(room.data(), kFiller.data(), room.size());
    sign(id, room);
  }
  // Puts the id at both ends.
  static void sign(MessageId id, std::span<std::byte> room) noexcept {
    std::memcpy(room.data(), &id, sizeof(id));
    std::memcpy(room.last(sizeof(id)).data(), &id, sizeof(id));
  }

  // These give an id that nobody sent if the text is damaged. A sink skims, and a consumer reads.
  static MessageId skim(std::span<const std::byte> text) noexcept {
    MessageId first = 0;
    MessageId last = 0;
    std::memcpy(&first, text.data(), sizeof(first));
    std::memcpy(&last, text.last(sizeof(last)).data(), sizeof(last));
    return first == last && stated_bytes(first) == text.size() ? first : 0;
  }
  static MessageId read(std::span<const std::byte> text) noexcept {
    constexpr std::size_t kEnd = sizeof(MessageId);
    const bool whole = std::memcmp(&text[kEnd], &kFiller[kEnd], text.size() - 2 * kEnd) == 0;
    return whole ? skim(text) : 0;
  }

  static constexpr std::array<std::byte, kLargest> kFiller = [] {
    std::array<std::byte, kLargest> bytes{};
    for (std::size_t i = 0; i < kLargest; ++i) bytes[i] = static_cast<std::byte>(i % 251);
    return bytes;
  }();
};

Contender weir_records();
// The peers that can hold a std::string, behind their limits.
std::vector<Contender> string_carriers();
// Only if WEIR_BENCH_HAS_QUILL.
Contender quill_records();

}  // namespace weir::bench
