// AMQP's field table: a queue's arguments, a policy's definition, a message's headers.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace weir::rabbitmq {

// A list or a table within a table. The model only compares these, by their text.
struct Nested {
  std::string text;

  friend bool operator==(const Nested&, const Nested&) = default;
};

// std::monostate is AMQP's void. As in RabbitMQ, 2, 2.0 and "2" are three different values.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Nested>;
using Table = std::map<std::string, Value, std::less<>>;

// Null unless the table has that key, with a value of that type.
template <class T>
const T* find(const Table& table, std::string_view key) {
  const auto found = table.find(key);
  return found == table.end() ? nullptr : std::get_if<T>(&found->second);
}

}  // namespace weir::rabbitmq
