// Each of the engine's queues behind one interface, so that only one file compiles them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "bench/workload/queue_under_test.h"
#include "bench/workload/strategy.h"
#include "weir/options.h"

namespace weir {
class DiskBuffer;
}

namespace weir::bench {

struct Holding {
  Level level{};
  std::uint64_t body_bytes = 0;  // In memory, and not counted by the queue's memory_bytes().

  // Wraps around, so that adding a difference works.
  void add(const Holding& plus, const Holding& minus = {{}, 0}) {
    level.count += plus.level.count - minus.level.count;
    level.bytes += plus.level.bytes - minus.level.bytes;
    body_bytes += plus.body_bytes - minus.body_bytes;
  }
};

struct Push {
  std::size_t producer = 0;
  bool with_body = false;
  bool may_wait = false;
};

class EngineShard {
 public:
  virtual ~EngineShard() = default;

  virtual PushStatus push(const Ticket& ticket, Push how) = 0;
  virtual std::optional<Ticket> pop() = 0;
  // Adds up to `most` messages to `batch`. A consumer commits them before it borrows more.
  virtual void lend(std::size_t consumer, std::size_t most, std::vector<Ticket>& batch) = 0;
  virtual void commit(std::size_t consumer) = 0;
  virtual void close() = 0;

  [[nodiscard]] virtual Stats stats() const = 0;
  [[nodiscard]] virtual Holding holding() const = 0;
  [[nodiscard]] virtual std::uint64_t memory_bytes() const = 0;
};

// `options` are those of one shard, and `disk` is for spill. Throws as the queues do.
std::vector<std::unique_ptr<EngineShard>> make_shards(QueueKind kind, std::size_t count,
                                                      const Options& options,
                                                      const RunContext& context, DiskBuffer* disk);

}  // namespace weir::bench
