// A scenario's client: its connection, and what it has received and not acknowledged.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "tools/weir/base/io/json.h"
#include "weir/mqtt/broker.h"

namespace weir::tool::azure {

class Client {
 public:
  Client() = default;
  explicit Client(mqtt::Connection connection) : connection_(std::move(connection)) {}

  mqtt::Connection& connection() { return connection_; }

  // Appends whatever has arrived, and returns how many.
  std::size_t collect(io::Json::Array& messages) {
    const std::size_t before = messages.size();
    while (const std::optional<mqtt::Delivery> delivery = connection_.try_receive()) {
      io::Json message = io::Json::object({{"id", delivery->tag()},
                                           {"topic", delivery->topic()},
                                           {"qos", static_cast<int>(delivery->qos())}});
      if (delivery->dup()) message.set("dup", true);
      messages.push_back(std::move(message));
      if (delivery->qos() == mqtt::Qos::kAtMostOnce) continue;
      in_order_.emplace(++received_, Held{std::string(delivery->tag()), delivery->packet_id()});
      by_id_.emplace(delivery->tag(), received_);
    }
    return messages.size() - before;
  }

  void acknowledge_oldest(std::uint64_t count) {
    for (; count > 0 && !in_order_.empty(); --count) settle(in_order_.begin()->first);
  }

  // The oldest with that id. False if there is none.
  bool acknowledge(const std::string& id) {
    const auto found = by_id_.lower_bound({id, 0});
    if (found == by_id_.end() || found->first != id) return false;
    settle(found->second);
    return true;
  }

 private:
  struct Held {
    std::string id;
    std::uint16_t packet_id;
  };

  void settle(std::uint64_t place) {
    const Held held = std::move(in_order_.extract(place).mapped());
    by_id_.erase({held.id, place});
    connection_.acknowledge(held.packet_id);
  }

  mqtt::Connection connection_;
  std::uint64_t received_ = 0;
  std::map<std::uint64_t, Held> in_order_;
  std::set<std::pair<std::string, std::uint64_t>> by_id_;
};

}  // namespace weir::tool::azure
