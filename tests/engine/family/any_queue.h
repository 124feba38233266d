// Every type of queue behind one virtual face, so that a test of them all is compiled once.
//
// The calls are Queue<int>'s. One that the type lacks throws std::logic_error.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "weir/options.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::test {

enum class Kind {
  kQueue,
  kLanes,
  kRecords,  // A record holds its value, so a value above 255 needs more than one byte.
  kFlows,
  kShards,      // Three of them, and all messages have one key.
  kShardTotal,  // The same with the limits on the total, which set_limits() does not reach.
  kSpill,       // Given a limit or a pool it has no disk, and so refuses. Otherwise it soon spills.
};

class AnyProducer {
 public:
  virtual ~AnyProducer() = default;

  virtual PushResult try_push(int value, std::uint64_t bytes) = 0;
  virtual PushResult push(int value, std::uint64_t bytes, const Expiry& expiry = {}) = 0;
  virtual PushResult push(int value, std::uint64_t bytes, const std::stop_token& stop) = 0;
  virtual PushResult push_for(int value, std::uint64_t bytes, Duration timeout) = 0;
  virtual PushResult push_until(int value, std::uint64_t bytes, TimePoint deadline,
                                const std::stop_token& stop) = 0;

  // Each message has `bytes`.
  virtual BatchResult try_push_batch(const std::vector<int>& values, std::uint64_t bytes) = 0;
  virtual BatchResult push_batch(const std::vector<int>& values, std::uint64_t bytes,
                                 const Expiry& expiry = {}) = 0;
  virtual BatchResult push_batch(const std::vector<int>& values, std::uint64_t bytes,
                                 const std::stop_token& stop, const Expiry& expiry = {}) = 0;
};

class AnyBatch {
 public:
  virtual ~AnyBatch() = default;

  [[nodiscard]] virtual std::vector<int> values() const = 0;
  [[nodiscard]] virtual int at(std::size_t index) const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual bool empty() const = 0;
  [[nodiscard]] virtual std::uint64_t bytes() const = 0;
  virtual void commit(std::size_t count = SIZE_MAX) = 0;
  virtual void give_back() = 0;
  virtual void assign_empty() = 0;
};

class AnyQueue : public AnyProducer {
 public:
  // A new lane or flow.
  virtual std::unique_ptr<AnyProducer> producer() = 0;

  virtual std::optional<int> try_pop() = 0;
  virtual PopResult<int> pop(const std::stop_token& stop = {}) = 0;
  virtual PopResult<int> pop_for(Duration timeout, const std::stop_token& stop = {}) = 0;
  virtual PopResult<int> pop_until(TimePoint deadline) = 0;
  virtual std::size_t try_pop_batch(Budget budget, const std::function<void(int)>& consume) = 0;

  virtual std::unique_ptr<AnyBatch> take(Budget budget = {}) = 0;
  // The time is in milliseconds so that the longest one has to saturate.
  virtual std::unique_ptr<AnyBatch> wait_batch(Budget budget, std::chrono::milliseconds linger,
                                               const std::stop_token& stop = {}) = 0;
  virtual std::unique_ptr<AnyBatch> wait_batch_for(Budget budget, Duration linger,
                                                   Duration timeout) = 0;

  virtual std::size_t expire() = 0;
  virtual int ready_fd() = 0;
  virtual int room_fd() = 0;
  virtual bool flush(const std::stop_token& stop = {}) = 0;
  virtual bool flush_for(Duration timeout) = 0;
  virtual bool flush_until(TimePoint deadline) = 0;
  virtual void close() = 0;
  virtual void set_limits(const Limits& limits) = 0;
  virtual void shrink() = 0;

  [[nodiscard]] virtual std::optional<MessageInfo> front() const = 0;
  [[nodiscard]] virtual Limits limits() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual bool empty() const = 0;
  [[nodiscard]] virtual bool closed() const = 0;
  [[nodiscard]] virtual Stats stats() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;

  // The queue behind the face, which holds the messages of message.h.
  virtual void* real_queue() = 0;
};

std::unique_ptr<AnyQueue> make_queue(Kind kind, const Options& options = {}, Sink<int> sink = {});

}  // namespace weir::test
