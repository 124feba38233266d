#include "tools/weir/brokers/azure/trial.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/azure/open_broker.h"

namespace weir::tool::azure {
namespace {

using io::format_count;

constexpr std::string_view kSubscriber = "subscriber";
constexpr mqtt::ConnectOptions kPersistent{.session_expiry = mqtt::kNeverExpires};

// The broker just before the subscriber returns.
struct Backlog {
  mqtt::BrokerStats stats;
  std::vector<std::uint64_t> by_shard;
};

void publish_numbered(mqtt::Broker& broker, std::uint64_t count, std::uint64_t bytes,
                      std::uint64_t topics) {
  for (std::uint64_t number = 1; number <= count; ++number) {
    const std::string_view tag(reinterpret_cast<const char*>(&number), sizeof number);
    broker.publish(io::cat("trial/", (number - 1) % topics + 1), "",
                   {.tag = tag, .padding = static_cast<std::uint32_t>(bytes)});
  }
}

// Shards keep no order between them, so first and last are the lowest and the highest.
void receive_numbered(mqtt::Broker& broker, brokers::BacklogTrial& trial) {
  mqtt::Connection connection = broker.connect(kSubscriber, kPersistent);
  while (const std::optional<mqtt::Delivery> delivery = connection.try_receive()) {
    std::uint64_t number = 0;
    std::memcpy(&number, delivery->tag().data(), sizeof number);
    ++trial.delivered;
    trial.first_delivered = std::min(number, trial.first_delivered.value_or(number));
    trial.last_delivered = std::max(number, trial.last_delivered.value_or(number));
    connection.acknowledge(delivery->packet_id());
  }
}

std::string why_kept_or_dropped(const mqtt::Broker& broker, const Backlog& backlog) {
  const mqtt::BrokerOptions& options = broker.options();
  const std::uint64_t evicted = backlog.stats.deliveries.evicted;
  if (!options.length) return "Nothing was dropped, because there is no length.";
  const std::string length = format_count(*options.length);
  if (options.strategy == mqtt::Strategy::kNone) {
    return io::cat("Nothing was dropped: under strategy None, length (", length, ") does nothing.");
  }
  const auto used = std::count_if(backlog.by_shard.begin(), backlog.by_shard.end(),
                                  [](std::uint64_t count) { return count > 0; });
  const std::string spread =
      broker.limits().shards == 1
          ? ""
          : io::cat("Messages are placed by topic, and reached ", used, " of the ",
                    broker.limits().shards, " shards, each with a queue of its own. ");
  if (evicted > 0) {
    return io::cat(spread, "DropOldest kept the newest ", length, " of a queue and dropped ",
                   format_count(evicted), "; the publisher was told of none of them.");
  }
  return io::cat(spread, "Nothing was dropped: the fullest queue held ",
                 format_count(*std::max_element(backlog.by_shard.begin(), backlog.by_shard.end())),
                 ", and length allows ", length, " in each.");
}

std::vector<std::string> notes_on(const mqtt::Broker& broker, const Backlog& backlog,
                                  std::uint64_t topics) {
  const mqtt::EffectiveLimits& limits = broker.limits();
  const mqtt::PublishCounts& publishes = backlog.stats.publishes;
  std::vector<std::string> notes{why_kept_or_dropped(broker, backlog)};
  const auto add = [&](std::uint64_t count, const auto&... text) {
    if (count > 0) notes.push_back(io::cat(text..., ": ", format_count(count), '.'));
  };
  const std::string level = io::format_binary_bytes(limits.back_pressure_bytes);
  add(backlog.stats.deliveries.spilled, "Spilled to disk once a shard held ", level);
  add(backlog.stats.deliveries.corrupt, "Lost to a damaged disk buffer");
  add(publishes.rejected_memory, "Refused with Quota exceeded once a shard held ", level);
  add(publishes.rejected_disk, "Refused with Quota exceeded for want of disk space");
  add(publishes.rejected_too_large, "Refused as packets of more than ",
      format_count(limits.max_packet_bytes), " bytes");
  for (const DiskStats& disk : backlog.stats.disks) {
    add(disk.write_errors, "Writes that failed on this machine (", disk.last_error.message(), ')');
  }
  if (limits.shards > 1 && topics > 1) {
    notes.emplace_back("Azure's hash is not published, so it may spread these topics otherwise.");
  }
  return notes;
}

}  // namespace

absl::StatusOr<brokers::BacklogTrial> run_trial(mqtt::BrokerOptions options,
                                                const ExplainOptions& asked) {
  const std::uint64_t bytes = asked.bytes.value_or(brokers::kDefaultBodyBytes);
  const std::uint64_t topics = asked.topics.value_or(1);
  const ManualClock standing_still;
  options.clock = &standing_still;
  options.disk_directory = asked.spill_dir.value_or("");
  WEIR_ASSIGN_OR_RETURN(const auto broker, open_broker(std::move(options)));

  brokers::BacklogTrial trial;
  trial.published = asked.publish.value_or(0);
  trial.setup = io::cat("of ", io::format_bytes(bytes), " on ", format_count(topics),
                        topics == 1 ? " topic" : " topics", ", at QoS 1, to an offline subscriber");
  broker->connect(kSubscriber, kPersistent).subscribe("trial/#");
  publish_numbered(*broker, trial.published, bytes, topics);

  Backlog backlog{broker->stats(), broker->subscribers().front().waiting_by_shard};
  backlog.by_shard.resize(broker->limits().shards);
  if (asked.metrics) {
    MetricsText page;
    broker->add_metrics(page);
    WEIR_RETURN_IF_ERROR(io::write_atomically(*asked.metrics, page.text()));
  }
  receive_numbered(*broker, trial);

  backlog.stats.deliveries = broker->stats().deliveries;
  const mqtt::PublishCounts& publishes = backlog.stats.publishes;
  trial.evicted = backlog.stats.deliveries.evicted;
  trial.rejected =
      publishes.rejected_memory + publishes.rejected_disk + publishes.rejected_too_large;
  trial.notes = notes_on(*broker, backlog, topics);
  trial.details = io::Json::object({{"spilled", backlog.stats.deliveries.spilled},
                                    {"rejected_memory", publishes.rejected_memory},
                                    {"rejected_disk", publishes.rejected_disk},
                                    {"rejected_too_large", publishes.rejected_too_large},
                                    {"queued_by_shard", io::Json::array_of(backlog.by_shard)}});
  return trial;
}

}  // namespace weir::tool::azure
