// Takes each publish through its shard: the size check, back-pressure, and the fan-out.
//
// Threads: a publish holds its shard's gate throughout, so the sessions it found stay alive with
// no count of references. Changing a subscription holds every gate.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "mqtt/session.h"
#include "mqtt/subscriptions.h"
#include "weir/mqtt/results.h"
#include "weir/mqtt/stats.h"

namespace weir::mqtt::internal {

class Router {
 public:
  explicit Router(const Environment& environment)
      : environment_(environment), workers_(environment.shards.size()) {}

  PublishResult publish(std::string_view topic, std::string_view payload,
                        const PublishOptions& options);

  void subscribe(Session& session, std::string_view filter, Qos granted);
  bool unsubscribe(const Session& session, std::string_view filter);
  // Once this returns, no publish touches the session.
  void forget(Session& session);
  void wait_for_publishes() { hold_all_gates(); }

  // Fills in the counts of publishes and subscriptions.
  void add_stats(BrokerStats& stats);

 private:
  // Shards beyond this share gates, which bounds the cost of holding all of them.
  static constexpr std::size_t kMostGates = 32;

  // What a shard's gate guards. Aligned so that shards share no cache line.
  struct alignas(128) Worker {
    std::mutex gate;
    PublishCounts counts;
    Subscriptions::Scratch scratch;
    absl::flat_hash_set<Session*> watched;  // Those with messages here that can expire.
    TimePoint next_expiry_pass = TimePoint::min();
  };

  using AllGates = std::array<std::unique_lock<std::mutex>, kMostGates>;
  AllGates hold_all_gates();

  void expire_messages(const Shard& shard);
  PublishResult admit(const Shard& shard, std::string_view topic, std::string_view payload,
                      const PublishOptions& options);
  PublishResult fan_out(const Publication& publication, std::span<const Subscriber> subscribers);

  const Environment& environment_;
  std::vector<Worker> workers_;
  Subscriptions subscriptions_;
};

}  // namespace weir::mqtt::internal
