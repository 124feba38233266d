#include "bench/workload/module_queue.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <memory>
#include <string>
#include <utility>

namespace weir::bench {
namespace {

// The books are kept here, since a user's queue has none. They order nothing.
class AtomicTally {
 public:
  // Returns the new totals.
  Level add(std::uint64_t bytes) { return {++count_, bytes_ += bytes}; }
  // False if there was nothing to remove.
  bool remove(std::uint64_t bytes) {
    bytes_ -= bytes;
    return count_-- != 0;
  }
  void raise_to(Level level) {
    for (auto [peak, value] : {std::pair(&count_, level.count), {&bytes_, level.bytes}}) {
      for (auto seen = peak->load(); seen < value && !peak->compare_exchange_weak(seen, value);) {
      }
    }
  }
  [[nodiscard]] Level level() const { return {count_, bytes_}; }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
};

class LoadedQueue final : public QueueUnderTest {
 public:
  LoadedQueue(const ModuleEntry& entry, const Limits& limits)
      : limits_(limits), wrapped_(!entry.keeps_limits), queue_(entry.make(limits, note_eviction)) {}

  PushStatus offer(std::size_t /*producer*/, const Ticket& ticket,
                   std::string_view /*key*/) override {
    if (wrapped_ && ticket.bytes > limits_.max_bytes.value_or(kLargestLimit)) {
      return PushStatus::kTooLarge;
    }
    const Contents contents{ticket, this};
    ModuleMessage message;
    std::memcpy(static_cast<void*>(&message), &contents, sizeof contents);
    // Counted first, so that no consumer takes what is not counted yet.
    held_.add(ticket.bytes);
    while ((wrapped_ && is_over()) || !queue_->try_push(message, ticket.bytes)) {
      ModuleMessage victim;
      if (wrapped_ && limits_.overflow == Overflow::kDropOldest && pop(victim)) {
        note_eviction(std::move(victim));
        continue;
      }
      const bool by_bytes = held_.level().bytes > limits_.max_bytes.value_or(kLargestLimit);
      held_.remove(ticket.bytes);
      return by_bytes ? PushStatus::kByteLimit : PushStatus::kCountLimit;
    }
    peak_.raise_to(level());
    return PushStatus::kAccepted;
  }

  std::optional<Ticket> take(std::size_t /*consumer*/) override {
    ModuleMessage message;
    if (!pop(message)) return std::nullopt;
    return release(message);
  }

  // What is left is counted by emptying the queue, so that a lost message unbalances the run.
  [[nodiscard]] Stats stats(std::size_t /*shard*/) const override {
    const std::uint64_t expected = held_.level().count;
    for (ModuleMessage message; left_.level().count <= expected && pop(message);) {
      left_.add(contents_of(message).ticket.bytes);
    }
    Stats stats;
    stats.count = left_.level().count;
    stats.bytes = left_.level().bytes;
    stats.evicted = evicted_.level().count;
    stats.evicted_bytes = evicted_.level().bytes;
    stats.peak_count = peak_.level().count;
    stats.peak_bytes = peak_.level().bytes;
    return stats;
  }

  // The books also hold the messages that are on their way in or out, which the queue does not.
  [[nodiscard]] Level level() const override {
    return {std::min(held_.level().count, limits_.max_count.value_or(kLargestLimit)),
            std::min(held_.level().bytes, limits_.max_bytes.value_or(kLargestLimit))};
  }
  [[nodiscard]] Footprint footprint() const override {
    return {level().bytes + level().count * kBodyOverheadBytes};
  }

 private:
  struct Contents {
    Ticket ticket;
    LoadedQueue* owner = nullptr;
  };
  static_assert(sizeof(Contents) <= sizeof(ModuleMessage));

  static Contents contents_of(const ModuleMessage& message) {
    Contents contents;
    std::memcpy(static_cast<void*>(&contents), &message, sizeof contents);
    return contents;
  }

  static void note_eviction(ModuleMessage&& victim) {
    LoadedQueue& owner = *contents_of(victim).owner;
    owner.evicted_.add(owner.release(victim).bytes);
  }

  Ticket release(const ModuleMessage& message) {
    const Ticket ticket = contents_of(message).ticket;
    if (!held_.remove(ticket.bytes)) repeats_ = true;
    return ticket;
  }

  // A queue that has repeated a message might never run dry, so it is not asked again.
  bool pop(ModuleMessage& message) const { return !repeats_ && queue_->try_pop(message); }

  [[nodiscard]] bool is_over() const {
    return held_.level().count > limits_.max_count.value_or(kLargestLimit) ||
           held_.level().bytes > limits_.max_bytes.value_or(kLargestLimit);
  }

  Limits limits_;
  bool wrapped_;
  AtomicTally held_;
  AtomicTally evicted_;
  AtomicTally peak_;
  mutable AtomicTally left_;
  std::atomic<bool> repeats_ = false;
  std::unique_ptr<ModuleQueue> queue_;
};

}  // namespace

std::optional<QueueModel> module_model(const ModuleEntry& entry, const EngineSetup& setup,
                                       Strategy strategy) {
  // The wrapper evicts by popping, on a producer's thread.
  const bool evicts = entry.keeps_limits ? entry.evicts : !entry.facts.single_consumer;
  if (strategy != Strategy{Overflow::kReject} &&
      !(evicts && strategy == Strategy{Overflow::kDropOldest})) {
    return std::nullopt;
  }
  const Limits limits{setup.max_count, setup.max_bytes, strategy.overflow};
  return QueueModel{
      .strategy = std::string(entry.name) + ":" + strategy.name(),
      .max_count = setup.max_count,
      .max_bytes = setup.max_bytes,
      .make = [entry,
               limits](const RunContext&) -> absl::StatusOr<std::unique_ptr<QueueUnderTest>> {
        try {
          return std::make_unique<LoadedQueue>(entry, limits);
        } catch (const std::exception& error) {
          return absl::InvalidArgumentError(error.what());
        }
      }};
}

}  // namespace weir::bench
