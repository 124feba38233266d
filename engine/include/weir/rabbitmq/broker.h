// RabbitMQ's routing, limits, policies and confirms, in process. See docs/rabbitmq.md.
//
// Threads: every call may come from any thread. Each queue has a lock, so this is not lock-free.
//   Publishers share no other lock. Changing a virtual host's topology or policies pauses its
//   publishers for the length of the change.
// Time: nothing runs in the background. A queue expires its head whenever it is used, and
//   run_timers() does it for the queues that nobody is using.
// Lifetimes: the clock must outlive everything. Publishers and consumers may outlive the broker.
//   Each may be destroyed as soon as the last message has been received.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/clock.h"
#include "weir/internal/no_options.h"
#include "weir/rabbitmq/consumer.h"
#include "weir/rabbitmq/message.h"
#include "weir/rabbitmq/publisher.h"
#include "weir/rabbitmq/queue_stats.h"
#include "weir/rabbitmq/settings.h"
#include "weir/rabbitmq/status.h"
#include "weir/rabbitmq/table.h"

namespace weir::rabbitmq {

namespace internal {
class Host;
}

struct BrokerOptions {
  const Clock* clock = nullptr;  // Null is the steady clock.
  std::uint64_t max_message_bytes = std::uint64_t{16} << 20;
  // Accepts what an export may hold and a client may not declare: names that start with "amq.",
  // unknown keys in a policy, and arguments for another type of queue. Those keys set nothing.
  // It also accepts the policies that only another version takes.
  bool lenient = false;
  Version version{};  // Whose rules apply.
};

struct ExchangeOptions {
  Table arguments{};      // "alternate-exchange"
  bool internal = false;  // Only other exchanges may publish to it.
};

struct Binding {
  std::string source{};
  std::string destination{};
  std::string routing_key{};
  Table arguments{};  // For a headers exchange.
  bool to_exchange = false;
};

// It starts with the default exchange, amq.direct, amq.fanout, amq.topic, amq.headers, amq.match
// and amq.rabbitmq.trace. Declaring or binding the same thing again changes nothing.
class VirtualHost {
 public:
  explicit VirtualHost(const BrokerOptions& options = {});
  explicit VirtualHost(weir::internal::NoOptions /*empty_braces*/) : VirtualHost() {}
  VirtualHost(const VirtualHost&) = delete;
  VirtualHost& operator=(const VirtualHost&) = delete;
  ~VirtualHost();

  // The type is "x-queue-type", or classic. It and the arguments are fixed until deletion.
  Status declare_queue(std::string_view name, const Table& arguments = {});
  // direct, fanout, topic or headers.
  Status declare_exchange(std::string_view name, std::string_view type,
                          const ExchangeOptions& options = {});
  Status bind(const Binding& binding);

  // Deleting removes the bindings too. A queue's messages are discarded, and its consumers closed.
  Status delete_queue(std::string_view name);
  Status delete_exchange(std::string_view name);
  Status unbind(const Binding& binding);

  // These take effect at once, and may discard a backlog. Of matching policies with equal
  // priority, where RabbitMQ promises nothing, the first by name applies.
  Status set_policy(const Policy& policy);
  Status clear_policy(std::string_view name);
  Status clear_operator_policy(std::string_view name);

  [[nodiscard]] Publisher open_publisher();

  // These four give nothing if there is no such queue.
  [[nodiscard]] std::optional<Consumer> open_consumer(std::string_view queue);
  // Discards the ready messages without dead-lettering, and returns how many.
  std::optional<std::uint64_t> purge(std::string_view queue);
  [[nodiscard]] std::optional<QueueStats> stats(std::string_view queue) const;
  [[nodiscard]] std::optional<Settings> settings(std::string_view queue) const;

  // The queues that a publication would go to, in the order of their declaration.
  [[nodiscard]] std::vector<std::string> route(const Publication& publication) const;

  // Expires overdue heads and retries held dead letters. Returns when there is next such work.
  std::optional<TimePoint> run_timers();

 private:
  std::shared_ptr<internal::Host> host_;
};

// Virtual hosts share nothing but their options.
class Broker {
 public:
  explicit Broker(const BrokerOptions& options = {});
  explicit Broker(weir::internal::NoOptions /*empty_braces*/) : Broker() {}
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  ~Broker();

  // Made if it is new. It lives as long as the broker.
  VirtualHost& vhost(std::string_view name = "/");
  [[nodiscard]] VirtualHost* find_vhost(std::string_view name);

  std::optional<TimePoint> run_timers();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::rabbitmq
