// What the MQTT model costs. An operation is one message for one subscriber, unless a row says
// otherwise.
#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/harness/registry.h"
#include "bench/harness/team.h"
#include "bench/workload/resident.h"
#include "weir/mqtt/broker.h"

namespace weir::bench {
namespace {

using mqtt::Broker;
using mqtt::Connection;

constexpr std::string_view kTopic = "plant/line/7/temperature";
constexpr std::size_t kPayloadBytes = 100;
constexpr std::uint64_t kLength = 16;
constexpr std::uint64_t kBacklog = 8192;
constexpr mqtt::ConnectOptions kPersistent{.session_expiry = mqtt::kNeverExpires};

Connection subscribe(Broker& broker, std::size_t client, std::string_view filter = kTopic) {
  Connection connection = broker.connect(absl::StrCat("client-", client), kPersistent);
  connection.subscribe(filter);
  return connection;
}

void publish(Broker& broker, std::string_view payload, std::uint64_t count) {
  for (std::uint64_t i = 0; i < count; ++i) broker.publish(kTopic, payload);
}

std::uint64_t drain(Connection& connection) {
  std::uint64_t count = 0;
  for (; const auto delivery = connection.try_receive(); ++count) {
    connection.acknowledge(delivery->packet_id());
  }
  return count;
}

absl::StatusOr<Sample> verified(Sample sample, std::uint64_t expected, std::uint64_t counted) {
  if (counted == expected && expected > 0) return sample;
  return absl::InternalError(absl::StrCat("expected ", expected, " messages, counted ", counted));
}

// Each message is published, received and acknowledged.
absl::StatusOr<Sample> time_online(const Trial& trial, std::size_t subscribers) {
  Broker broker;
  std::vector<Connection> connections;
  for (std::size_t i = 0; i < subscribers; ++i) connections.push_back(subscribe(broker, i));
  const std::string payload(kPayloadBytes, 'x');
  const auto deliver = [&](std::uint64_t count) {
    std::uint64_t delivered = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
      broker.publish(kTopic, payload);
      for (Connection& connection : connections) delivered += drain(connection);
    }
    return delivered;
  };
  deliver(1);  // Allocates the windows.
  const Sample sample = time_loop(trial.duration, deliver);
  const mqtt::BrokerStats stats = broker.stats();
  return verified(sample, stats.publishes.received * subscribers, stats.deliveries.completed);
}

// Every queue is at its length, so each message also evicts one.
absl::StatusOr<Sample> time_offline(const Trial& trial, std::size_t subscribers) {
  Broker broker({.length = kLength, .strategy = mqtt::Strategy::kDropOldest});
  for (std::size_t i = 0; i < subscribers; ++i) subscribe(broker, i);
  const std::string payload(kPayloadBytes, 'x');
  publish(broker, payload, 4 * kLength);
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    publish(broker, payload, count);
    return count * subscribers;
  });
  const mqtt::BrokerStats stats = broker.stats();
  return verified(sample, (stats.publishes.received - kLength) * subscribers,
                  stats.deliveries.evicted);
}

// Each thread publishes to 64 topics, which an offline subscriber of its own takes.
absl::StatusOr<Sample> time_shards(const Trial& trial, std::size_t shards, const Placement& cpus) {
  Broker broker({.partitions = shards, .length = kLength, .strategy = mqtt::Strategy::kDropOldest});
  std::vector<std::array<std::string, 64>> topics(cpus.cpus.size());
  for (std::size_t line = 0; line < topics.size(); ++line) {
    subscribe(broker, line, absl::StrCat("plant/", line, "/+"));
    for (std::size_t i = 0; i < topics[line].size(); ++i) {
      topics[line][i] = absl::StrCat("plant/", line, "/", i);
    }
  }
  const std::string payload(kPayloadBytes, 'x');
  std::vector<std::uint64_t> counted(topics.size());
  const Window window = run_team(cpus, trial.duration, [&](std::size_t line, const Window& open) {
    std::uint64_t count = 0;
    for (Ticks now = ticks(); now < open.end;) {
      for (const std::string& topic : topics[line]) broker.publish(topic, payload);
      now = ticks();
      if (open.contains(now)) count += topics[line].size();
    }
    counted[line] = count;
  });
  const mqtt::BrokerStats stats = broker.stats();
  return verified({.operations = std::reduce(counted.begin(), counted.end()),
                   .seconds = window.seconds(),
                   .label = describe(cpus)},
                  stats.publishes.received, stats.deliveries.evicted + stats.waiting);
}

absl::StatusOr<Sample> time_resume(const Trial& trial) {
  Broker broker;
  subscribe(broker, 0);
  const std::string payload(kPayloadBytes, 'x');
  const Sample sample = time_bursts(
      trial.duration, [&] { publish(broker, payload, kBacklog); },
      [&] {
        Connection connection = broker.connect("client-0", kPersistent);
        return drain(connection);
      });
  const mqtt::BrokerStats stats = broker.stats();
  return verified(sample, stats.publishes.received, stats.deliveries.completed);
}

// An operation is one publish that is answered Quota exceeded.
absl::StatusOr<Sample> time_quota_exceeded(const Trial& trial) {
  Broker broker({.pool_bytes = 1000 * kPayloadBytes});
  subscribe(broker, 0);
  const std::string payload(kPayloadBytes, 'x');
  while (broker.publish(kTopic, payload).accepted()) {
  }
  std::uint64_t attempts = 1;
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    publish(broker, payload, count);
    attempts += count;
    return count;
  });
  return verified(sample, attempts, broker.stats().publishes.rejected_memory);
}

// The pool has room for nothing, so every message goes to the disk buffer, as far as the cache.
absl::StatusOr<Sample> time_disk_buffer(const Trial& trial) try {
  Broker broker({.pool_bytes = 1, .disk_bytes = 1 << 30});
  const std::string payload(4096, 'x');
  const auto start_afresh = [&] {
    broker.connect("client-0", {.clean_start = true}).disconnect();
    subscribe(broker, 0);
  };
  const Sample sample = time_bursts(trial.duration, start_afresh, [&] {
    publish(broker, payload, kBacklog);
    return kBacklog;
  });
  const mqtt::BrokerStats stats = broker.stats();
  return verified(sample, stats.publishes.received, stats.deliveries.spilled);
} catch (const std::system_error& error) {
  return absl::UnavailableError(error.what());
}

// An operation is one session: connected, subscribed to a topic of its own, and left offline.
absl::StatusOr<Sample> time_idle_sessions(const Trial& /*trial*/) {
  constexpr std::uint64_t kSessions = 100'000;
  release_free_memory();
  const std::uint64_t before = resident_bytes();
  if (before == 0) return absl::UnavailableError("this system does not tell resident memory");
  Broker broker({.partitions = 2, .workers = 2});
  const Ticks start = fenced_ticks();
  for (std::size_t i = 0; i < kSessions; ++i) {
    subscribe(broker, i, absl::StrCat("devices/", i, "/commands"));
  }
  Sample sample{.operations = kSessions, .seconds = to_seconds(fenced_ticks() - start)};
  sample.counters["resident_mb"] = static_cast<double>(resident_bytes() - before) / 1e6;
  return verified(sample, kSessions, broker.stats().subscriptions);
}

std::string fan_out_case(bool online, std::size_t subscribers) {
  return absl::StrCat("mqtt/publish/", online ? "online" : "offline", "/subscribers:", subscribers);
}

void add_fan_out(Registry& registry) {
  Target target{.title = "MQTT cost per delivery at 10,000 subscribers, over that at 100",
                .comparisons = {},
                .bound = Bound::kAtMost,
                .must = 3};
  for (const bool online : {true, false}) {
    const auto time = online ? time_online : time_offline;
    for (const std::size_t subscribers : {1U, 100U, 10'000U}) {
      registry.add(Row{.case_name = fan_out_case(online, subscribers),
                       .suites = subscribers == 100 ? kQuick | kSmoke : kFull,
                       .run = [=](const Trial& trial) { return time(trial, subscribers); },
                       .setup_seconds = static_cast<double>(subscribers) * 1e-5});
    }
    target.comparisons.push_back(
        {fan_out_case(online, 10'000) + "/weir", fan_out_case(online, 100) + "/weir"});
  }
  registry.add(std::move(target));
}

void add_mqtt_rows(Registry& registry) {
  add_fan_out(registry);
  const std::size_t threads = std::min<std::size_t>(registry.topology().cpus().size(), 16);
  const Placement cpus = registry.topology().place(threads);
  for (const std::size_t shards : {1U, 2U, 4U, 8U, 16U}) {
    registry.add(Row{.case_name = absl::StrCat("mqtt/shards/", threads, "p/shards:", shards),
                     .run = [=](const Trial& trial) { return time_shards(trial, shards, cpus); }});
  }
  registry.add(Row{.case_name = "mqtt/drain-on-resume", .run = time_resume});
  registry.add(Row{.case_name = "mqtt/refuse", .run = time_quota_exceeded});
  registry.add(Row{.case_name = "mqtt/spill/4KiB", .run = time_disk_buffer, .slices = 2});
  registry.add(Row{.case_name = "mqtt/idle-sessions:100000/shards:4",
                   .run = time_idle_sessions,
                   .setup_seconds = 0.4});
  registry.add(Target{.title = "megabytes for 100,000 idle MQTT sessions on 4 shards",
                      .comparisons = {{"mqtt/idle-sessions:100000/shards:4/weir"}},
                      .bound = Bound::kAtMost,
                      .must = 200,
                      .metric = "resident_mb"});
}

const RowSource kMqttRows(add_mqtt_rows);

}  // namespace
}  // namespace weir::bench
