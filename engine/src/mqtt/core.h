// The broker's state, and the life of its sessions: connection, takeover and expiry.
//
// The order of locks is `mutex_`, the router's gates, then one session. A publish takes `mutex_`
// only when a session is due to expire.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "mqtt/listener.h"
#include "mqtt/router.h"
#include "mqtt/session.h"
#include "weir/mqtt/broker.h"

namespace weir::mqtt::internal {

class Core : public std::enable_shared_from_this<Core> {
 public:
  explicit Core(BrokerOptions options);

  // Waits for calls on other threads whose messages have already been seen.
  void wait_for_calls();

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] Listener& listener() { return listener_; }

  Connection connect(std::string_view client_id, const ConnectOptions& options);

  // These do nothing for a connection that has ended.
  void disconnect(const Connection& connection, std::optional<Interval> expiry);
  SubscribeStatus subscribe(const Connection& connection, std::string_view filter, Qos qos);
  bool unsubscribe(const Connection& connection, std::string_view filter);

  PublishResult publish(std::string_view topic, std::string_view payload,
                        const PublishOptions& options);

  void expire();
  BrokerStats stats();
  std::vector<SubscriberStats> subscribers();

 private:
  struct Record {
    std::shared_ptr<Session> session;
    std::chrono::seconds expiry{0};
    std::optional<TimePoint> deadline{};  // Set while it is in `deadlines_`.
  };

  // These need `mutex_`.
  Record* find(std::string_view client_id);
  void set_deadline(Record& record, std::optional<TimePoint> deadline);
  void end_session(Record& record);
  void end_overdue_sessions();

  std::vector<std::unique_ptr<PartitionDisk>> disks_;
  Environment environment_;
  Listener listener_;
  Router router_;
  std::atomic<TimePoint> first_deadline_{TimePoint::max()};

  std::mutex mutex_;
  absl::flat_hash_map<std::string, Record> sessions_;
  // The views are of the sessions' own ids.
  absl::btree_set<std::pair<TimePoint, std::string_view>> deadlines_;
  DeliveryCounts ended_;
};

}  // namespace weir::mqtt::internal
