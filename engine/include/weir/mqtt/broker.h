// MQTT 5 sessions over Azure IoT Operations' subscriber queues, in process. There is no network.
//
// A topic belongs to one shard. Each shard has a memory pool, and one queue for each subscriber,
// made by the first message that has to wait there.
//
// Threads: any thread may call any member of a Broker or a Connection. Not lock-free: publishes
// to one shard take turns, as on one backend worker, and each session has a lock.
// Order: kept for one topic and QoS. Not promised: any order between shards.
// Refusal: no subscriber gets a refused message. The exception is room running out part-way (a
// failed write or allocation, or a race for the disk buffer's last bytes): a retry may duplicate.
// Lifetimes: either may be destroyed first, and as soon as the last message has been received.
// Not modelled: QoS 2, retained and will messages, shared subscriptions, persistence.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/internal/no_options.h"
#include "weir/metrics_text.h"
#include "weir/mqtt/options.h"
#include "weir/mqtt/results.h"
#include "weir/mqtt/stats.h"

namespace weir::mqtt {

namespace internal {
class Core;
class Session;
}  // namespace internal

// A client's hold on its session. Destroying it disconnects. Once it is disconnected, displaced or
// moved from, it receives nothing and changes nothing.
class Connection {
 public:
  Connection() = default;
  Connection(Connection&& other) noexcept = default;
  Connection& operator=(Connection&& other) noexcept;
  ~Connection();

  // Whether it resumed a session, and whether it displaced another connection.
  [[nodiscard]] bool session_present() const noexcept { return session_present_; }
  [[nodiscard]] bool took_over() const noexcept { return took_over_; }
  [[nodiscard]] bool connected() const;

  // Subscribing to a filter again replaces its QoS. Overlapping filters deliver one copy.
  SubscribeStatus subscribe(std::string_view filter, Qos qos = Qos::kAtLeastOnce);
  // False if there was no such subscription. Messages that are already queued stay.
  bool unsubscribe(std::string_view filter);

  // Only messages within the window arrive, so acknowledge to get more.
  [[nodiscard]] std::optional<Delivery> try_receive();
  // Waits, by the steady clock, for a message, the timeout or the end of the connection.
  [[nodiscard]] std::optional<Delivery> receive_for(Saturating<Duration> timeout);
  // Appends to `out`, and returns how many. Never waits.
  std::size_t try_receive_batch(std::vector<Delivery>& out,
                                std::size_t max_count = std::numeric_limits<std::size_t>::max());

  // In any order. False if no delivery with that id is unacknowledged.
  bool acknowledge(std::uint16_t packet_id);

  // `session_expiry` replaces the interval given at connection, unless that was 0.
  void disconnect(std::optional<Interval> session_expiry = std::nullopt);

 private:
  friend class internal::Core;

  std::shared_ptr<internal::Core> core_;  // Outlives `session_`, which refers to it.
  std::shared_ptr<internal::Session> session_;
  std::uint64_t number_ = 0;
  bool session_present_ = false;
  bool took_over_ = false;
};

class Broker {
 public:
  // Throws std::invalid_argument for a bad option, and std::system_error if it cannot make a disk
  // buffer's file.
  explicit Broker(BrokerOptions options = {});
  explicit Broker(weir::internal::NoOptions /*empty_braces*/) : Broker() {}
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  ~Broker();

  // Resumes the client's session if there is one, and displaces its connection. Throws
  // std::invalid_argument for an empty id or a Receive Maximum of 0.
  [[nodiscard]] Connection connect(std::string_view client_id, const ConnectOptions& options = {});

  // Copies the message once, however many subscribers it has. Never waits for room.
  PublishResult publish(std::string_view topic, std::string_view payload,
                        const PublishOptions& options = {});

  // Ends overdue sessions, drops overdue messages from the heads of queues, and frees empty queues.
  // Nothing overdue is ever delivered without it; it gives an idle broker's memory back.
  void expire();

  // These call expire() first, and visit every session. Subscribers are sorted by id.
  [[nodiscard]] BrokerStats stats();
  [[nodiscard]] std::vector<SubscriberStats> subscribers();

  // Both of the above under Azure's aio_broker_* names, and weir_mqtt_* for what Azure lacks.
  void add_metrics(MetricsText& page);

  [[nodiscard]] const BrokerOptions& options() const noexcept;
  [[nodiscard]] const EffectiveLimits& limits() const noexcept;
  // By weir's own stable hash: Azure's is not published.
  [[nodiscard]] std::size_t shard_of(std::string_view topic) const noexcept;

 private:
  std::shared_ptr<internal::Core> core_;
};

}  // namespace weir::mqtt
