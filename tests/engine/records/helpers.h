// Records as strings.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/record_queue.h"

namespace weir::test {

using Bytes = std::span<const std::byte>;
using Room = std::span<std::byte>;
using Texts = std::vector<std::string>;

inline std::string text_of(Bytes record) {
  return {reinterpret_cast<const char*>(record.data()), record.size()};
}

inline auto copy_of(std::string_view text) {
  return [text](Room room) { std::memcpy(room.data(), text.data(), room.size()); };
}

PushStatus put(auto& queue, std::string_view text, const Expiry& expiry = {}) {
  return queue.try_push(text.size(), copy_of(text), expiry).status;
}

std::optional<std::string> get(auto& queue) {
  std::optional<std::string> text;
  queue.try_pop([&](Bytes record) { text = text_of(record); });
  return text;
}

Texts drain(auto& queue) {
  Texts all;
  while (const auto text = get(queue)) all.push_back(*text);
  return all;
}

}  // namespace weir::test
