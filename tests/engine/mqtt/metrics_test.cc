#include "tests/engine/mqtt/helpers.h"

namespace weir::mqtt::test {
namespace {

TEST(Metrics, UseAzuresNamesAndAddEvictionsAndDepth) {
  ManualClock clock;
  Broker broker(
      {.length = 3, .strategy = Strategy::kDropOldest, .pool_bytes = 1000, .clock = &clock});
  subscriber(broker, "say \"hi\"\n");
  Connection online = subscriber(broker, "online");
  publish_all(broker, {"expires"}, 10, {.expiry = seconds(1)});
  drain(online);
  clock.advance(seconds(1));
  publish_all(broker, numbers(1, 5));
  publish_all(broker, {"quick"}, 10, {.qos = Qos::kAtMostOnce});
  drain(online);
  publish_all(broker, {"refused"}, 900);

  MetricsText page;
  broker.add_metrics(page);
  for (
      const char* line : {
          "aio_broker_publishes_received 8",
          "aio_broker_payload_bytes_received 970",
          "aio_broker_publishes_sent 7",
          "aio_broker_payload_bytes_sent 70",
          "aio_broker_qos0_messages_dropped{direction=\"outgoing\"} 1",
          "aio_broker_store_expired_messages 1",
          "aio_broker_backpressure_packets_rejected_memory 1",
          "aio_broker_backpressure_packets_rejected_disk 0",
          R"(aio_broker_buffer_pool_used_percent{hostname="aio-broker-backend-1-0",name="reader-0"} 3)",
          R"(aio_broker_total_disk_backed_message_buffer_usage{hostname="aio-broker-backend-1-0"} 0)",
          "aio_broker_store_total_sessions 2",
          "aio_broker_store_connected_sessions 1",
          "weir_mqtt_evicted_messages_total 2",
          R"(weir_mqtt_subscriber_queued_messages{client_id="say \"hi\"\n"} 3)",
          R"(weir_mqtt_subscriber_evicted_messages_total{client_id="say \"hi\"\n"} 2)",
      }) {
    EXPECT_THAT(page.text(), testing::HasSubstr("\n" + std::string(line) + "\n"));
  }
}

}  // namespace
}  // namespace weir::mqtt::test
