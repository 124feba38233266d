// A virtual host's exchanges, queues and policies, and the routing over them.
//
// Locks: the topology may be read under a publisher's own lock, or under the shared one; a change
// takes all of them. So publishers write to no cache line in common, except in their queues.
// The order is: the shared lock, publishers' locks, one queue's lock.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "rabbitmq/dead_letter.h"
#include "rabbitmq/exchange.h"
#include "rabbitmq/policy_set.h"
#include "rabbitmq/queue_state.h"
#include "weir/internal/platform/lock.h"
#include "weir/rabbitmq/broker.h"

namespace weir::rabbitmq::internal {

using weir::internal::Lock;

// Reused from one message to the next, so that routing allocates nothing.
struct Route : Destinations {
  absl::flat_hash_set<const Exchange*> visited;
};

class Host {
 public:
  // Holds every lock of the topology.
  class Change {
   public:
    explicit Change(Host& host);
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change();

   private:
    Host& host_;
  };

  explicit Host(const BrokerOptions& options);

  [[nodiscard]] const BrokerOptions& options() const noexcept { return options_; }
  [[nodiscard]] std::shared_lock<std::shared_mutex> read() { return std::shared_lock(shared_); }
  void add_publisher(Lock& its_lock);
  void remove_publisher(Lock& its_lock);

  // Each of these is a Change.
  Status declare_queue(std::string_view name, const Table& arguments);
  Status declare_exchange(std::string_view name, std::string_view type,
                          const ExchangeOptions& options);
  Status delete_queue(std::string_view name);
  Status delete_exchange(std::string_view name);
  Status set_binding(const Binding& binding, bool present);
  Status set_policy(const Policy& policy);
  Status clear_policy(std::string_view name, bool is_operator);

  // The rest need the topology locked for reading.

  // Null if there is none.
  [[nodiscard]] const std::shared_ptr<QueueState>* find_queue(std::string_view name) const;
  [[nodiscard]] const Exchange* find_exchange(std::string_view name) const;
  [[nodiscard]] Settings settings_of(const QueueState& queue) const;

  // In routing.cc. Leaves each destination once in `route.queues`, oldest queue first.
  ConfirmStatus route(const Message& message, Route& route) const;
  // Forwards the dead letters and all that they cause, and leaves the list empty.
  void forward(DeadLetters& dead, Route& route) const;
  void forward(DeadLetters& dead) const;
  TimePoint run_timers() const;

 private:
  void apply_policy(std::string_view name, Exchange& exchange) const;
  void apply_policies(const std::vector<Pattern>& changed);
  void follow(const Exchange& first, const Message& message, Route& route) const;
  bool forward_one(DeadLetter& letter, Route& route, DeadLetters& dead) const;

  const BrokerOptions options_;
  absl::flat_hash_map<std::string, std::unique_ptr<Exchange>> exchanges_;
  absl::flat_hash_map<std::string, std::shared_ptr<QueueState>> queues_;
  std::vector<QueueState*> queues_by_age_;
  std::uint64_t last_queue_id_ = 0;
  PolicySet policies_;

  alignas(weir::internal::kIsolationBytes) std::shared_mutex shared_;
  std::vector<Lock*> publishers_;
};

}  // namespace weir::rabbitmq::internal
