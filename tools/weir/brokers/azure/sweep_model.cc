#include "tools/weir/brokers/azure/sweep_model.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/azure/hazards.h"
#include "tools/weir/brokers/azure/open_broker.h"
#include "weir/placement.h"

namespace weir::tool::azure {
namespace {

using bench::Ticket;

// A key may hold what a topic may not, such as a wildcard.
std::string topic_for(std::string_view key) {
  const bool usable = !key.empty() && key.size() <= 1024 && !key.starts_with('$') &&
                      key.find_first_of(std::string_view("+#\0", 3)) == std::string_view::npos;
  return usable ? std::string(key) : io::cat(key_hash(key));
}

// Messages and their bytes. Each figure stands alone, and is exact at rest.
struct Amount {
  std::atomic<std::uint64_t> count{0};
  std::atomic<std::uint64_t> bytes{0};

  void add(std::uint64_t size) {
    ++count;
    bytes += size;
  }
  void remove(std::uint64_t size) {
    --count;
    bytes -= size;
  }
  void raise_to(const Amount& other) {
    for (const auto member : {&Amount::count, &Amount::bytes}) {
      const std::uint64_t value = other.*member;
      std::uint64_t seen = this->*member;
      while (seen < value && !(this->*member).compare_exchange_weak(seen, value)) {
      }
    }
  }
};

// The broker counts by subscriber and in messages; a sweep wants shards and bytes.
struct alignas(128) ShardBook {
  Amount held;  // Waiting or in the window.
  Amount peak;
  Amount evicted;
  Amount expired;
};

class SessionUnderTest final : public bench::QueueUnderTest {
 public:
  absl::Status start(mqtt::BrokerOptions options, const bench::RunContext& context) {
    options.clock = context.virtual_clock;
    options.disk_directory = context.spill_dir;
    options.on_loss = [this](const mqtt::Loss& loss) {
      ShardBook& book = books_[broker_->shard_of(loss.topic)];
      book.held.remove(loss.payload.size());
      (loss.reason == mqtt::LossReason::kEvicted ? book.evicted : book.expired)
          .add(loss.payload.size());
    };
    WEIR_ASSIGN_OR_RETURN(broker_, open_broker(std::move(options)));
    books_ = std::vector<ShardBook>(broker_->limits().shards);
    bodies_.resize(context.producers);
    online_.assign(context.consumers, true);
    connect();
    return absl::OkStatus();
  }

  PushStatus offer(std::size_t producer, const Ticket& ticket, std::string_view key) override {
    if (ticket.bytes > broker_->limits().max_packet_bytes) return PushStatus::kTooLarge;
    std::string& body = bodies_[producer];
    if (body.size() < ticket.bytes) body.resize(ticket.bytes, 'x');
    const std::string topic = topic_for(key);
    ShardBook& book = books_[broker_->shard_of(topic)];

    book.held.add(ticket.bytes);  // First, because a consumer may take it at once.
    const mqtt::PublishResult result =
        broker_->publish(topic, std::string_view(body).substr(0, ticket.bytes),
                         {.tag = {reinterpret_cast<const char*>(&ticket), sizeof ticket}});
    if (result.status == mqtt::PublishStatus::kSuccess) {
      book.peak.raise_to(book.held);
      return PushStatus::kAccepted;
    }
    book.held.remove(ticket.bytes);
    if (result.status == mqtt::PublishStatus::kNoMatchingSubscribers) {
      book.expired.add(ticket.bytes);  // The session has expired.
      return PushStatus::kAccepted;
    }
    if (result.status != mqtt::PublishStatus::kQuotaExceeded) return PushStatus::kTooLarge;
    return result.disk_refused ? PushStatus::kDiskLimit : PushStatus::kBackPressure;
  }

  std::optional<Ticket> take(std::size_t /*consumer*/) override {
    const std::optional<mqtt::Delivery> delivery = connection_.try_receive();
    if (!delivery) return std::nullopt;
    Ticket ticket;
    std::memcpy(&ticket, delivery->tag().data(), sizeof ticket);
    books_[broker_->shard_of(delivery->topic())].held.remove(ticket.bytes);
    connection_.acknowledge(delivery->packet_id());
    return ticket;
  }

  // The connection changes only while no consumer is online, and so while none is in take().
  void set_online(std::size_t consumer, bool online) override {
    const std::lock_guard lock(online_mutex_);
    online_[consumer] = online;
    if (std::find(online_.begin(), online_.end(), true) == online_.end()) {
      connection_.disconnect();
    } else if (!connection_.connected()) {
      connect();
    }
  }

  [[nodiscard]] std::size_t shard_count() const override { return books_.size(); }
  [[nodiscard]] std::size_t shard_of(std::string_view key) const override {
    return broker_->shard_of(topic_for(key));
  }

  [[nodiscard]] Stats stats(std::size_t shard) const override {
    broker_->expire();
    const ShardBook& book = books_[shard];
    return {.count = book.held.count,
            .bytes = book.held.bytes,
            .evicted = book.evicted.count,
            .expired = book.expired.count,
            .evicted_bytes = book.evicted.bytes,
            .expired_bytes = book.expired.bytes,
            .peak_count = book.peak.count,
            .peak_bytes = book.peak.bytes};
  }

  [[nodiscard]] bench::Level level() const override {
    bench::Level level;
    for (const ShardBook& book : books_) {
      level.count += book.held.count;
      level.bytes += book.held.bytes;
    }
    return level;
  }

  [[nodiscard]] bench::Footprint footprint() const override {
    const mqtt::BrokerStats stats = broker_->stats();
    bench::Footprint footprint;
    for (const PoolStats& pool : stats.pools) footprint.memory_bytes += pool.used_bytes;
    for (const DiskStats& disk : stats.disks) footprint.disk_bytes += disk.used_bytes;
    return footprint;
  }

 private:
  void connect() {
    connection_ = broker_->connect("consumer", {.session_expiry = mqtt::kNeverExpires});
    connection_.subscribe("#");
  }

  std::vector<ShardBook> books_;
  std::vector<std::string> bodies_;  // One for each producer.
  std::unique_ptr<mqtt::Broker> broker_;
  mqtt::Connection connection_;
  std::mutex online_mutex_;
  std::vector<bool> online_;
};

std::vector<std::string> sweep_notes(const Configuration& configuration) {
  std::vector<std::string> notes;
  for (const brokers::Finding& finding : find_hazards(configuration, std::nullopt)) {
    if (finding.severity == brokers::Severity::kInfo && finding.code != "shards-assumed") continue;
    notes.push_back(io::cat(finding.subject, ": ", finding.message));
  }
  notes.push_back(io::cat(
      "The consumers share one persistent session, and keys are topics. While it is online, up to ",
      io::format_count(configuration.options.max_receive_maximum),
      " messages (Receive Maximum) are in flight: they count as backlog here, but not toward "
      "length."));
  notes.emplace_back(
      "Memory is the payload bytes in the shards' buffers. What is lost to the session's expiry "
      "counts as expired.");
  return notes;
}

}  // namespace

absl::StatusOr<bench::QueueModel> sweep_model(const brokers::BrokerFile& file) {
  if (file.vhost || file.queue) {
    return io::bad_input("--vhost and --queue are for RabbitMQ, and ", file.path,
                         " configures Azure");
  }
  WEIR_ASSIGN_OR_RETURN(Configuration configuration, read_configuration(file.document, file.path));
  if (file.shards) WEIR_RETURN_IF_ERROR(override_shards(*file.shards, configuration));
  const mqtt::BrokerOptions& options = configuration.options;
  const mqtt::EffectiveLimits limits = mqtt::effective_limits(options);
  return bench::QueueModel{
      .strategy = std::string(to_string(options.strategy)),
      .description = io::cat("Azure IoT Operations subscriber, memory profile ",
                             to_string(options.memory_profile)),
      .shards = limits.shards,
      .max_count = limits.max_queued_per_shard,
      .uses_disk = options.disk_bytes.has_value(),
      .notes = sweep_notes(configuration),
      .make = [options](const bench::RunContext& context)
          -> absl::StatusOr<std::unique_ptr<bench::QueueUnderTest>> {
        auto queue = std::make_unique<SessionUnderTest>();
        WEIR_RETURN_IF_ERROR(queue->start(options, context));
        return queue;
      }};
}

}  // namespace weir::tool::azure
