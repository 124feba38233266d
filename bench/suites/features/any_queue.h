// One face for every queue in the feature rows, so that the loops are compiled once. The loop that
// a cost is taken from makes the same virtual calls.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "bench/contenders/contender.h"

namespace weir::bench {

// How long a call waits for a first message, and then for the rest of a batch.
inline constexpr std::chrono::milliseconds kFeaturePatience{1};

// A message is its id. A queue of records, and a disk, hold the id's text instead (records/text.h).
// Calls that move several messages return how many, and those that receive fill `out`.
class alignas(kLineIsolation) AnyQueue {
 public:
  AnyQueue() = default;
  AnyQueue(const AnyQueue&) = delete;
  AnyQueue& operator=(const AnyQueue&) = delete;
  virtual ~AnyQueue() = default;

  // The key chooses a shard by its text, or a flow by its number.
  virtual bool push(const Key& key, MessageId id) = 0;
  virtual std::size_t push_batch(const Key& key, std::span<MessageId> ids) = 0;

  virtual bool pop(MessageId& out) = 0;
  virtual std::size_t pop_batch(std::span<MessageId> out) = 0;
  // These two borrow a batch, read it and commit it.
  virtual std::size_t take(std::span<MessageId> out) = 0;
  virtual std::size_t wait_batch(std::span<MessageId> out) = 0;

  // The first call must come before any traffic.
  virtual int ready_fd() = 0;

  [[nodiscard]] virtual std::optional<OwnCounts> own_counts() const { return std::nullopt; }
};

using MakeQueue = std::unique_ptr<AnyQueue> (*)(const Setup&);

std::unique_ptr<AnyQueue> make_queue(const Setup& setup);
std::unique_ptr<AnyQueue> make_lane_queue(const Setup& setup);
std::unique_ptr<AnyQueue> make_record_queue(const Setup& setup);
// It has a flow for each of the setup's shards.
std::unique_ptr<AnyQueue> make_flow_queue(const Setup& setup);
std::unique_ptr<AnyQueue> make_sharded_queue(const Setup& setup);
std::unique_ptr<AnyQueue> make_spill_queue(const Setup& setup);

}  // namespace weir::bench
