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
enum class Family { kQueue, kLanes, kRecords, kShards, kFlows };

struct Offer {
  std::uint64_t id = 0;  // A record carries it in each of its bytes.
  std::uint64_t bytes = 0;
  unsigned producer = 0;  // It chooses the shard or flow, or the handle if that has been opened.
  bool waits = false;
  std::optional<Duration> ttl{};        // The clock stands still, so only 0 is overdue.
  std::function<void()> inside_fill{};  // Or inside the message's move. Only a fill may throw.
};

using Ids = std::vector<std::uint64_t>;

// What take() has lent. Destroying it gives back what has not been committed.
class Borrowed {
 public:
  virtual ~Borrowed() = default;
  [[nodiscard]] virtual Ids ids() const = 0;
  virtual void commit(std::size_t count) = 0;
};

// What the negative control has too.
class PlainSubject {
 public:
  // Any use of the queue's memory that is not ordered before this fails the execution.
  virtual ~PlainSubject() = default;
  virtual PushStatus push(const Offer& offer) = 0;
  virtual std::optional<std::uint64_t> pop(bool waits) = 0;
};

class Subject : public PlainSubject {
 public:
  // The first offer gives the producer and the time to live of all.
  virtual BatchResult push_batch(const std::vector<Offer>& offers) = 0;
  virtual Ids pop_batch(Budget budget) = 0;
  virtual std::unique_ptr<Borrowed> take(std::uint64_t most, bool waits) = 0;
  // Gives a producer of lanes or records a new handle, in place of any that it had.
  virtual void open_handle(unsigned producer) = 0;
  virtual void close() = 0;
  virtual bool closed() = 0;
  virtual void set_limits(const Limits& limits) = 0;
  virtual void shrink() = 0;
  virtual void expire() = 0;
  virtual Stats stats() = 0;
  virtual std::size_t size() = 0;
  virtual std::optional<MessageInfo> front() = 0;
  virtual int ready_fd() = 0;
  virtual int room_fd() = 0;
  virtual void flush() = 0;
  // Pops one message with a callback, if there is one.
  virtual void consume(const std::function<void(std::uint64_t id)>& use) = 0;
};

using LossSink = std::function<void(std::uint64_t id, DropReason reason)>;

std::unique_ptr<Subject> make_subject(Family family, const Options& options, LossSink sink = {},
                                      std::size_t shards = 2);

// A ring whose calls claim a cell and use it afterwards.
std::unique_ptr<PlainSubject> make_claim_then_fill_ring(std::size_t cells);

}  // namespace weir::test
