// What a workload runs through: the engine under one strategy, or a broker model.
//
// Threads: on the real clock each producer and each consumer calls from a thread of its own, and
// one more thread calls level() and footprint(). On the virtual clock one thread makes all calls.
// Accounting: at rest, the offers answered kAccepted must equal the messages taken plus the
// shards' evicted, expired and queued, in messages and in bytes. Otherwise the run fails.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/workload.h"
#include "weir/clock.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::bench {

// What must come out of the queue as it went in. `bytes` is the body's size, and may be 0.
struct Ticket {
  Duration scheduled{};  // When it was due to be sent, from the start of the run.
  std::uint64_t bytes = 0;
  double work = 1;         // Its service time over the mean service time.
  std::uint16_t flow = 0;  // An index into RunContext::flows, if there are any.
};

// What is waiting, in memory and on disk, over all shards.
struct Level {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

// What the backlog takes, bodies and overhead included.
struct Footprint {
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_bytes = 0;  // Only its peak is kept, so this may be the peak so far.
};

class QueueUnderTest {
 public:
  virtual ~QueueUnderTest() = default;

  // Any answer but kAccepted counts as a rejection with that reason. Never waits.
  virtual PushStatus offer(std::size_t producer, const Ticket& ticket, std::string_view key) = 0;

  // Takes and acknowledges the next message for this consumer. Never waits.
  virtual std::optional<Ticket> take(std::size_t consumer) = 0;

  // Fills an empty `batch` with up to `most` messages, and never waits. True if they count toward
  // the limits until commit(). A queue that cannot lend them gives them up at once.
  virtual bool lend(std::size_t consumer, std::size_t most, std::vector<Ticket>& batch) {
    while (batch.size() < most) {
      const std::optional<Ticket> next = take(consumer);
      if (!next) break;
      batch.push_back(*next);
    }
    return false;
  }
  virtual void commit(std::size_t /*consumer*/) {}

  // Consumers start online. take() is not called for one that is offline.
  virtual void set_online(std::size_t /*consumer*/, bool /*online*/) {}

  [[nodiscard]] virtual std::size_t shard_count() const { return 1; }
  [[nodiscard]] virtual std::size_t shard_of(std::string_view /*key*/) const { return 0; }

  // Called at rest. Read: count, evicted, expired, peak_count, and the same four in bytes.
  [[nodiscard]] virtual Stats stats(std::size_t shard) const = 0;

  // The virtual clock calls this after every offer and take, so it should be quick.
  [[nodiscard]] virtual Level level() const = 0;
  [[nodiscard]] virtual Footprint footprint() const = 0;

  // Whether a producer that is refused by a limit or by a pool waits for room. On the real
  // clock it waits in wait_and_offer(), until close(). On the virtual one it offers again later.
  [[nodiscard]] virtual bool blocks() const { return false; }
  virtual PushStatus wait_and_offer(std::size_t producer, const Ticket& ticket,
                                    std::string_view key) {
    return offer(producer, ticket, key);
  }
  virtual void close() {}

  // Called at rest: whether the host's disk lost messages that the queue had accepted.
  [[nodiscard]] virtual bool disk_failed() const { return false; }
};

// What one run tells the queue that is made for it.
struct RunContext {
  std::size_t producers = 1;
  std::size_t consumers = 1;
  const Clock* virtual_clock = nullptr;  // Null on the real clock. Outlives the queue.
  std::string spill_dir{};
  std::span<const Flow> flows{};
};

// A configured queue, of which each run gets a fresh one.
struct QueueModel {
  std::string strategy{};     // As its users call it: "drop-oldest", "drop-head", "None".
  std::string description{};  // For a broker: "RabbitMQ classic queue 'orders' in vhost '/'".
  std::size_t shards = 1;
  std::optional<std::uint64_t> max_count{};  // The limits that take effect, per shard.
  std::optional<std::uint64_t> max_bytes{};
  bool uses_disk = false;
  std::vector<std::string> notes{};  // Sentences on what was assumed or left out.
  std::function<absl::StatusOr<std::unique_ptr<QueueUnderTest>>(const RunContext&)> make{};
};

}  // namespace weir::bench
