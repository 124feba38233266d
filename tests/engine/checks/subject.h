// Any type of queue on the simulator, behind one face. Messages are known by their ids.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "weir/options.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::test {

// The limits of kShards are those of the total.
enum class Family { kQueue, kLanes, kShards, kFlows };

struct Offer {
  std::uint64_t id = 0;
  std::uint64_t bytes = 0;
  unsigned producer = 0;  // It chooses the shard or flow, or the handle if that has been opened.
  bool waits = false;
  bool overdue = false;
};

// What take() has lent. Destroying it gives back what has not been committed.
class Borrowed {
 public:
  virtual ~Borrowed() = default;
  [[nodiscard]] virtual std::vector<std::uint64_t> ids() const = 0;
  virtual void commit(std::size_t count) = 0;
};

class Subject {
 public:
  using LossSink = std::function<void(std::uint64_t id, DropReason reason)>;

  // Any use of the queue's memory that is not ordered before this fails the execution.
  virtual ~Subject() = default;

  virtual PushStatus push(const Offer& offer) = 0;
  virtual std::optional<std::uint64_t> pop(bool waits) = 0;
  virtual std::unique_ptr<Borrowed> take(std::uint64_t most, bool waits) = 0;
  // Gives a producer of kLanes a new handle, in place of any that it had. One of kFlows needs one.
  virtual void open_handle(unsigned producer) = 0;
  virtual void close() = 0;
  virtual bool closed() = 0;
  virtual void set_limits(const Limits& limits) = 0;
  virtual void shrink() = 0;
  virtual Stats stats() = 0;
  virtual std::size_t size() = 0;
  virtual int ready_fd() = 0;
};

std::unique_ptr<Subject> make_subject(Family family, const Limits& limits,
                                      Subject::LossSink sink = {}, MemoryPool* pool = nullptr,
                                      std::size_t shards = 2);

}  // namespace weir::test
