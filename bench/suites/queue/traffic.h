// The traffic that a case puts through a contender, and the check of its accounts afterwards.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "bench/contenders/contender.h"
#include "bench/harness/registry.h"
#include "bench/harness/timer.h"

namespace weir::bench {

// Each names what counts as one operation.
enum class Pattern : std::uint8_t {
  kPair,       // A push and then a pop, on every thread.
  kStream,     // A delivery, from producers to consumers.
  kEvict,      // A push into a queue that starts full.
  kRefuse,     // A refusal by a queue that stays full.
  kPingPong,   // A round trip through two queues.
  kEnqueue,    // A push into a queue with room.
  kEvictMany,  // A push of 4,096 bytes that evicts 64 messages.
  kGrowPast,   // A push past the limits, into memory that the queue has used before.
  kFillDrain,  // A push into a new queue, and its pop once `backlog` are queued.
  // These need work between calls, and so measure as working.h says. kPair and kEvict can too.
  kFeed,     // The consumer waits for each message, by a waiting pop where the queue has one.
  kPoll,     // The consumer polls.
  kDrain,    // The consumer empties the queue every 50 microseconds.
  kHandOff,  // As kPoll, but timed from the push to the consumer.
  kReceive,  // The consumer's call is timed, as receiving.h says.
  kCrowded,  // See crowded.h.
  // See paced.h.
  kPaced,
  kHighestRate,
};

enum class Keys : std::uint8_t {
  kEven,    // 256 keys, equally likely.
  kSkewed,  // The same keys, by Zipf's law.
  kOwn,     // Producer i uses one key, which is on shard i.
};

struct Traffic {
  Pattern pattern = Pattern::kPair;
  Setup setup{};
  std::size_t producers = 1;  // For kPair, the threads.
  std::size_t consumers = 0;
  Placement placement{};
  std::uint64_t work_ns = 0;           // A producer's mean work between calls; 0 is flat out.
  std::uint64_t consumer_work_ns = 0;  // After each message.
  bool starts_full = false;            // Where the consumers, if any, cannot keep up.
  Keys keys = Keys::kEven;
  std::uint64_t backlog = 0;  // For kPair, queued beforehand; for kReceive, before each call.
  std::uint64_t rate = 0;     // For kPaced, the messages a second of all producers.

  // How many messages each producer offers beforehand, if the queue starts full.
  [[nodiscard]] std::uint64_t share_of_filling() const;
  // Under kPair and the patterns that push in bursts.
  [[nodiscard]] bool producers_pop() const;
  // Producers and consumers alternate along the placement. Returns an index into producers
  // followed by consumers.
  [[nodiscard]] std::size_t seat_of(std::size_t thread) const;
  // Waits as briefly as it can, unless the thread that it waits for may need this CPU.
  void pause_for_others(Idler& idler) const {
    placement.oversubscribed ? idler.idle() : spin_hint();
  }
};

// Fails if the contender loses, duplicates, corrupts or reorders a message, ends above its limits,
// or answers against its strategy.
absl::StatusOr<Sample> run_traffic(const Traffic& traffic, const Contender& contender,
                                   const Trial& trial);

}  // namespace weir::bench
