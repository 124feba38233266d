// Traffic for the MQTT model's tests. A message's tag is its number, or its name.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "weir/mqtt/broker.h"

namespace weir::mqtt::test {

using Tags = std::vector<std::string>;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::IsEmpty;

inline Connection resume(Broker& broker, std::string_view client = "a",
                         std::uint16_t window = kLargestReceiveMaximum) {
  return broker.connect(client, {.session_expiry = kNeverExpires, .receive_maximum = window});
}

inline Connection subscriber(Broker& broker, std::string_view client = "a",
                             std::uint16_t window = kLargestReceiveMaximum,
                             std::string_view filter = "#") {
  Connection connection = resume(broker, client, window);
  EXPECT_EQ(connection.subscribe(filter), SubscribeStatus::kGrantedQos1);
  return connection;
}

inline Tags numbers(int first, int last) {
  Tags tags;
  for (int i = first; i <= last; ++i) tags.push_back(std::to_string(i));
  return tags;
}

// Returns how many were accepted.
inline int publish_all(Broker& broker, const Tags& tags, std::size_t bytes = 10,
                       PublishOptions options = {}, std::string_view topic = "t") {
  int accepted = 0;
  for (const std::string& tag : tags) {
    options.tag = tag;
    if (broker.publish(topic, std::string(bytes, 'x'), options).accepted()) ++accepted;
  }
  return accepted;
}

// Without acknowledging. A message that is sent again ends in "*".
inline Tags receive_all(Connection& connection) {
  std::vector<Delivery> deliveries;
  connection.try_receive_batch(deliveries);
  Tags tags;
  for (const Delivery& each : deliveries) {
    tags.push_back(std::string(each.tag()) + (each.dup() ? "*" : ""));
  }
  return tags;
}

inline Tags drain(Connection& connection) {
  Tags tags;
  while (const std::optional<Delivery> delivery = connection.try_receive()) {
    tags.emplace_back(delivery->tag());
    connection.acknowledge(delivery->packet_id());
  }
  return tags;
}

inline Tags resume_and_drain(Broker& broker, std::string_view client = "a") {
  Connection connection = resume(broker, client);
  return drain(connection);
}

inline std::string topic_in_shard(const Broker& broker, std::size_t shard) {
  for (int i = 0;; ++i) {
    std::string topic = "t/" + std::to_string(i);
    if (broker.shard_of(topic) == shard) return topic;
  }
}

}  // namespace weir::mqtt::test
