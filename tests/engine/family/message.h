// How an int travels through a queue: as a Message, or as the first bytes of a record.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

namespace weir::test {

inline constexpr std::string_view kKey = "key";

// Called once, when a queue next makes this thread move a message, or fill or read a record.
inline thread_local void (*on_next_touch)() = nullptr;

inline void touch() {
  if (on_next_touch != nullptr) std::exchange(on_next_touch, nullptr)();
}

struct Message {
  explicit Message(int number) : value(number) {}
  Message(Message&& other) noexcept : value(other.value) { touch(); }

  int value;
};

inline int value_of(const Message& message) { return message.value; }

inline int value_of(std::span<const std::byte> record) {
  touch();
  int value = 0;
  if (!record.empty()) std::memcpy(&value, record.data(), std::min(record.size(), sizeof value));
  return value;
}

inline void write_record(int value, std::span<std::byte> room) {
  touch();
  if (!room.empty()) std::memcpy(room.data(), &value, std::min(room.size(), sizeof value));
}

}  // namespace weir::test
