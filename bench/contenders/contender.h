// What the cases see of a queue under test. A virtual call here runs a whole block of operations,
// in a loop that is compiled with the contender's own calls inlined (ports.h).
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/contenders/message.h"
#include "bench/harness/role.h"
#include "bench/harness/spin.h"
#include "weir/overflow.h"

namespace weir::bench {

enum class PayloadKind : std::uint8_t { kWord, kLine, kHeap };

inline constexpr std::size_t kBatchSize = 64;

// So large that it always has room, and so long that nothing expires.
inline constexpr std::uint64_t kRoomyPoolBytes = std::uint64_t{1} << 32;
inline constexpr std::chrono::hours kDistantTtl{24};

// Stated sizes are `smallest` plus pseudo-random bits under `mask`, which is at most 1023.
struct Sizes {
  std::uint64_t smallest = 64;
  std::uint64_t mask = 1023;
};

// What every contender of a case is built from.
struct Setup {
  Overflow overflow = Overflow::kReject;
  std::optional<std::uint64_t> max_count = 4096;
  std::optional<std::uint64_t> max_bytes = 2'048'000;
  PayloadKind payload = PayloadKind::kWord;
  std::string own_payload{};    // The name of a user's payload, which then replaces `payload`.
  std::size_t heap_bytes = 64;  // What a heap payload owns.
  Sizes sizes{};
  std::size_t shards = 0;        // 0 is a plain queue. Limits are per shard.
  bool limits_in_total = false;  // The limits are instead those of all shards together.
  bool spills = false;           // What passes the limits goes to disk.
  bool batches = false;
  bool spsc = false;    // One producer and one consumer are promised.
  bool sleeps = false;  // The consumer calls Port::sleep().
  bool pool = false;
  bool ttl = false;
  // The most ports that will be opened for each side.
  std::size_t producers = 1;
  std::size_t consumers = 1;

  // The most of the smallest messages that one shard admits. At least one limit must be set.
  [[nodiscard]] std::uint64_t most_queued() const noexcept;
};

struct Key {
  std::string_view text;
  std::uint64_t shard = 0;
};

struct PortSpec {
  bool pushes = false;
  bool pops = false;
  std::uint64_t first_lane = 0;  // A producer has one lane, or one for each shard.
  std::uint64_t lanes = 1;       // Of all producers together.
  std::span<const Key> keys{};   // Used in turn; a power of two of them.
};

struct Ledger {
  MessageSet accepted;
  MessageSet delivered;
  std::uint64_t delivered_bytes = 0;
  std::uint64_t rejected = 0;
  std::uint64_t reordered = 0;  // Deliveries that were not later than the last of their lane.
};

// One thread's way into a queue. Each call returns how many messages got through.
class alignas(kLineIsolation) Port {
 public:
  explicit Port(const PortSpec& spec);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  virtual ~Port();

  // Offers `count` times. A refusal ends the call unless `persist`; that message is offered next.
  virtual std::uint64_t push(std::uint64_t count, bool persist) = 0;
  // Ends at the first "empty".
  virtual std::uint64_t pop(std::uint64_t count) = 0;
  // One pop, which waits for a short while if the queue has such a call.
  virtual bool wait() { return pop(1) == 1; }
  // The same, but it sleeps for long enough to be woken. It needs kCanSleep.
  virtual bool sleep() { return wait(); }
  // Pushes then pops, and ends when either fails.
  virtual std::uint64_t pairs(std::uint64_t count) = 0;

  void set_sizes(Sizes sizes) noexcept { sender_.sizes = sizes; }
  [[nodiscard]] MessageId last_received() const noexcept { return receiver_.newest; }
  [[nodiscard]] Ledger ledger() const noexcept {
    return {.accepted = sender_.accepted,
            .delivered = receiver_.delivered,
            .delivered_bytes = receiver_.bytes,
            .rejected = sender_.rejected,
            .reordered = receiver_.reordered};
  }

 protected:
  struct Sender {
    MessageId stamp = 0;  // The next id, without its size.
    Sizes sizes{};
    MessageSet accepted{};
    std::uint64_t rejected = 0;

    [[nodiscard]] MessageId next() const noexcept {
      return stamp | (sizes.smallest + ((scramble(stamp) >> 54) & sizes.mask));
    }
    void sent(MessageId id) noexcept {
      accepted.add(id);
      stamp += MessageId{1} << kSequenceShift;
    }
  };

  struct Receiver {
    MessageId* latest = nullptr;  // By lane.
    std::uint64_t lane_mask = 0;
    MessageId newest = 0;
    MessageSet delivered{};
    std::uint64_t bytes = 0;
    std::uint64_t reordered = 0;

    [[gnu::always_inline]] void received(MessageId id) noexcept {
      MessageId& last = latest[(id >> kLaneShift) & lane_mask];
      reordered += id <= last ? 1U : 0U;
      last = newest = id;
      delivered.add(id);
      bytes += stated_bytes(id);
    }
  };

  Sender& sender() noexcept { return sender_; }
  Receiver& receiver() noexcept { return receiver_; }

 private:
  Sender sender_;
  Receiver receiver_;
  std::vector<MessageId> latest_;
};

// A queue's own statistics.
struct OwnCounts {
  std::uint64_t accepted = 0;
  std::uint64_t delivered = 0;
  std::uint64_t dropped = 0;
  std::uint64_t rejected = 0;

  friend bool operator==(const OwnCounts&, const OwnCounts&) = default;
};

class Subject {
 public:
  virtual ~Subject() = default;
  // Only while no other thread is using the queue. The port must not outlive it.
  virtual std::unique_ptr<Port> open(const PortSpec& spec) = 0;
  // A port that makes the same messages and keeps the same books, with no queue behind it.
  [[nodiscard]] virtual std::unique_ptr<Port> open_without_queue() const = 0;
  [[nodiscard]] virtual std::optional<OwnCounts> own_counts() const = 0;
};

// What a contender can do beyond refusing 8-byte messages at a count limit, joined with |.
using Abilities = unsigned;
inline constexpr Abilities kCanLimitBytes = 1U << 0;  // With no count limit beside it.
inline constexpr Abilities kCanDropIncoming = 1U << 1;
inline constexpr Abilities kCanEvict = 1U << 2;
inline constexpr Abilities kCanBlock = 1U << 3;
inline constexpr Abilities kCanGrow = 1U << 4;
inline constexpr Abilities kCanCarryAnything = 1U << 5;
inline constexpr Abilities kCanShard = 1U << 6;
inline constexpr Abilities kCanBatch = 1U << 7;
inline constexpr Abilities kCanShare = 1U << 8;  // Several threads on a side.
inline constexpr Abilities kCanPoolAndExpire = 1U << 9;
inline constexpr Abilities kCanSleep = 1U << 10;  // Its consumer can, until a message comes.

// The guarantees that a user can ask for, joined with |.
using Promises = unsigned;
inline constexpr Promises kOrderPerProducer = 0;  // Which every contender is audited for.
inline constexpr Promises kOneOrder = 1U << 0;    // Between producers too.
inline constexpr Promises kByteLimit = 1U << 1;
inline constexpr Promises kLockFree = 1U << 2;
inline constexpr std::array<std::pair<Promises, std::string_view>, 3> kPromiseNames{
    {{kOneOrder, "one-order"}, {kByteLimit, "byte-limit"}, {kLockFree, "lock-free"}}};

struct Contender {
  using Make = std::unique_ptr<Subject> (*)(const Setup&);

  std::string name;
  Guarantees guarantees;
  Abilities abilities = 0;
  std::function<std::unique_ptr<Subject>(const Setup&)> make{};
  Promises promises = 0;
  // False only for a queue whose design lets threads overtake each other. Its reorderings are then
  // counted, where anybody else's fail the run.
  bool keeps_order = true;
  bool waits_to_evict = false;  // And so is not lock-free under kDropOldest.
  bool only_sleeps = false;     // Its library has a faster queue for consumers that do not.
  // It runs only in the cases where one thread pushes, or one thread pops or evicts.
  bool single_producer = false;
  bool single_consumer = false;
  std::string library{};      // The queue behind the wrapper, if that has another name.
  std::string own_payload{};  // If set, it carries that payload of the user's and no other.

  [[nodiscard]] bool can_run(const Setup& setup) const;
};

// A file adds contenders by defining one of these.
class ContenderSource {
 public:
  explicit ContenderSource(std::vector<Contender> (*list)()) noexcept;

  // All that are linked into this program: weir, then the others by role and name.
  static std::vector<Contender> collect();
};

// Empty, or why the names that a user chose cannot make rows.
std::string check_names(const std::vector<Contender>& contenders);

}  // namespace weir::bench
