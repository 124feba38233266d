#include <string>

#include "weir/mqtt/broker.h"

namespace weir::mqtt {
namespace {

// Azure's counters do not end in _total, which Prometheus' lint allows only without a type.
constexpr MetricType kAzureCounter = MetricType::kUntyped;
constexpr MetricType kCounter = MetricType::kCounter;
constexpr MetricType kGauge = MetricType::kGauge;

// The first replica of a partition. Azure counts partitions from 1 in the names of its pods.
std::string pod_of(std::size_t partition) {
  return "aio-broker-backend-" + std::to_string(partition + 1) + "-0";
}

void add_azure_counters(const BrokerStats& stats, MetricsText& page) {
  const auto add = [&](std::string_view name, std::string_view help, std::uint64_t value,
                       const MetricLabels& labels = {}) {
    page.sample({name, kAzureCounter, help}, labels, value);
  };
  const PublishCounts& in = stats.publishes;
  const DeliveryCounts& out = stats.deliveries;
  add("aio_broker_publishes_received", "Publishes offered, refused ones too.", in.received);
  add("aio_broker_payload_bytes_received", "Payload bytes offered.", in.received_bytes);
  add("aio_broker_publishes_sent", "Deliveries, one for each subscriber.", out.sent);
  add("aio_broker_payload_bytes_sent", "Payload bytes delivered.", out.sent_bytes);
  add("aio_broker_store_expired_messages", "Messages that expired while waiting.", out.expired);
  add("aio_broker_backpressure_packets_rejected_memory", "Publishes refused by a memory pool.",
      in.rejected_memory);
  add("aio_broker_backpressure_packets_rejected_disk", "Publishes refused by a disk buffer.",
      in.rejected_disk);
  for (const bool incoming : {true, false}) {
    add("aio_broker_qos0_messages_dropped", "QoS 0 messages dropped.",
        incoming ? in.qos0_rejected : out.qos0_dropped,
        {{"direction", incoming ? "incoming" : "outgoing"}});
  }
}

void add_azure_gauges(const BrokerStats& stats, std::size_t workers, MetricsText& page) {
  page.sample({"aio_broker_store_total_sessions", kGauge, "Sessions, offline ones too."}, {},
              stats.sessions);
  page.sample({"aio_broker_store_connected_sessions", kGauge, "Sessions with a connection."}, {},
              stats.connected_sessions);
  page.sample({"aio_broker_store_subscriptions", kGauge, "Subscriptions of all sessions."}, {},
              stats.subscriptions);
  for (std::size_t shard = 0; shard < stats.pools.size(); ++shard) {
    const PoolStats& pool = stats.pools[shard];
    page.sample(
        {"aio_broker_buffer_pool_used_percent", kGauge, "Use of one shard's pool."},
        {{"hostname", pod_of(shard / workers)},
         {"name", "reader-" + std::to_string(shard % workers)}},
        100 * static_cast<double>(pool.used_bytes) / static_cast<double>(pool.capacity_bytes));
  }
  for (std::size_t partition = 0; partition < stats.pools.size() / workers; ++partition) {
    page.sample({"aio_broker_total_disk_backed_message_buffer_usage", kGauge,
                 "Bytes in one partition's disk buffer."},
                {{"hostname", pod_of(partition)}},
                stats.disks.empty() ? 0 : stats.disks[partition].used_bytes);
  }
}

void add_own_totals(const BrokerStats& stats, MetricsText& page) {
  const auto add = [&](std::string_view name, std::string_view help, std::uint64_t value) {
    page.sample({name, kCounter, help}, {}, value);
  };
  const DeliveryCounts& out = stats.deliveries;
  add("weir_mqtt_evicted_messages_total", "Messages dropped by DropOldest.", out.evicted);
  add("weir_mqtt_discarded_messages_total", "Messages dropped with their session.", out.discarded);
  add("weir_mqtt_spilled_messages_total", "Messages put in a disk buffer.", out.spilled);
  add("weir_mqtt_corrupt_messages_total", "Messages lost to a damaged disk buffer.", out.corrupt);
  add("weir_mqtt_oversize_packets_total", "Publishes refused as too large.",
      stats.publishes.rejected_too_large);
}

void add_subscriber(const SubscriberStats& subscriber, MetricsText& page) {
  const MetricLabels client{{"client_id", subscriber.client_id}};
  page.sample({"weir_mqtt_subscriber_queued_messages", kGauge,
               "Messages that wait for the subscriber, in all shards."},
              client, subscriber.waiting);
  page.sample(
      {"weir_mqtt_subscriber_in_flight_messages", kGauge, "Messages in the subscriber's window."},
      client, subscriber.in_flight);
  page.sample({"weir_mqtt_subscriber_evicted_messages_total", kCounter,
               "Messages that the subscriber's session lost to DropOldest."},
              client, subscriber.counts.evicted);
}

}  // namespace

void Broker::add_metrics(MetricsText& page) {
  const BrokerStats totals = stats();
  add_azure_counters(totals, page);
  add_azure_gauges(totals, options().workers, page);
  add_own_totals(totals, page);
  for (const SubscriberStats& subscriber : subscribers()) add_subscriber(subscriber, page);
}

}  // namespace weir::mqtt
