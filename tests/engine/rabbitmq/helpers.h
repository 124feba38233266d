#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "weir/rabbitmq/broker.h"

namespace weir::rabbitmq {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

inline void must(const Status& status) { EXPECT_TRUE(status.ok()) << status.reason; }

// The ids of all that is ready, taken and acked.
inline std::vector<std::string> drain_ids(VirtualHost& host, std::string_view queue) {
  std::vector<std::string> ids;
  Consumer consumer = host.open_consumer(queue).value();
  while (const auto delivery = consumer.get()) {
    ids.emplace_back(delivery->message.id());
    consumer.ack(delivery->tag);
  }
  return ids;
}

inline std::uint64_t accounted_for(const QueueStats& stats) {
  return stats.ready + stats.unacked + stats.acked + stats.evicted + stats.expired +
         stats.rejected + stats.undeliverable + stats.purged;
}

}  // namespace weir::rabbitmq
