// Which channels a quorum queue refuses under reject-publish.
//
// The queue stores whatever reaches it. Once it is over its limit it tells every channel that it
// knows to stop, and it tells them to go on as it falls to 80% of the limit.
// Threads: a gate is guarded by its queue's lock.
#pragma once

#include <cstdint>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "rabbitmq/rules.h"
#include "weir/internal/platform/lock.h"

namespace weir::rabbitmq::internal {

using weir::internal::Lock;

// A channel, as quorum queues know it. It carries their records of it, so they end with it.
struct Sender {
  Lock lock;  // Nothing else is locked while this is.
  absl::flat_hash_map<std::uint64_t, std::uint64_t> number_at_queue;
};

class QuorumGate {
 public:
  bool admits(Sender& sender, std::uint64_t queue_id) {
    const std::lock_guard guard(sender.lock);
    const auto [record, is_new] = sender.number_at_queue.try_emplace(queue_id, known_ + 1);
    if (is_new) ++known_;
    if (stopping_) stopped_through_ = known_;
    return record->second > stopped_through_;
  }

  // After each change to the queue's load or rules.
  void update(const Rules& rules, std::uint64_t count, std::uint64_t bytes) noexcept {
    const bool rejects = rules.strategy == Strategy::kRejectPublish;
    const bool low =
        rules.has_limit() && is_low(count, rules.max_count) && is_low(bytes, rules.max_bytes);
    stopping_ = rejects && rules.exceeded_by(count, bytes);
    if (stopping_) stopped_through_ = known_;
    // Only the crossing resumes them, and never under drop-head.
    if (!rules.has_limit() || (rejects && low && !was_low_)) stopped_through_ = 0;
    was_low_ = low;
  }

 private:
  static bool is_low(std::uint64_t load, std::uint64_t limit) noexcept {
    return load <= limit / 5 * 4 + limit % 5 * 4 / 5;
  }

  std::uint64_t known_ = 0;  // Channels are numbered as they first publish here.
  std::uint64_t stopped_through_ = 0;
  bool stopping_ = false;
  bool was_low_ = false;
};

}  // namespace weir::rabbitmq::internal
