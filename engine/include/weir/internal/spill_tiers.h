// A lock-free queue in memory with a log on disk behind it, kept in one order.
//
// Invariant: a message in memory was not pushed after one on disk. A push goes to memory only if
// it saw the disk empty, and a message leaves the disk, under the lock, only for the tail of
// memory or when memory is empty. A push that saw the disk empty and then stalled may reach memory
// late, but it overlaps every push that it overtakes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <stdexcept>
#include <utility>

#include "weir/internal/spill_ledger.h"
#include "weir/internal/spill_log.h"
#include "weir/internal/spill_section.h"
#include "weir/memory_pool.h"
#include "weir/queue.h"

namespace weir::internal {

template <class T, class Codec>
class SpillTiers {
 public:
  struct Taken {
    T message;
    std::uint64_t bytes;
  };

  SpillTiers(DiskBuffer& disk, const Options& options, Sink<T> sink, Codec codec)
      : disk_(disk, std::move(sink)),
        memory_(memory_options(options), memory_sink()),
        options_(options),
        codec_(std::move(codec)) {}

  [[nodiscard]] Queue<T>& memory() noexcept { return memory_; }
  [[nodiscard]] const Queue<T>& memory() const noexcept { return memory_; }

  // One look at the disk would not do for "empty": between a pop's look at memory and its look at
  // the disk, a push can move the last spilled message to memory.
  [[nodiscard]] std::uint64_t epoch() const noexcept { return disk_.epoch(); }
  [[nodiscard]] bool disk_empty_since(std::uint64_t seen) const noexcept {
    return seen % 2 == 0 && epoch() == seen;
  }

  // These two move from `message` only if they accept it.
  bool try_push_to_memory(T& message, std::uint64_t bytes, const Expiry& expiry) {
    return epoch() % 2 == 0 && memory_.try_push(std::move(message), bytes, expiry).accepted();
  }

  PushStatus push_behind_disk(T& message, std::uint64_t bytes, const Expiry& expiry) {
    const MessageInfo info{bytes, deadline_of(expiry)};
    memory_.expire();
    bool in_memory = false;
    const PushStatus status = admit(bytes, [&](SpillLog& log) {
      // Two out for each one in, so that a queue whose backlog fits leaves the disk again.
      for (std::size_t quota = 2;; quota *= 2) {
        SpillTally queued = memory_load();
        const bool more_fit = promote(log, quota, queued);
        in_memory = log.empty() && has_room(queued, bytes) && push_to_memory(message, info);
        if (in_memory) return PushStatus::kAccepted;
        const PushStatus answer = append(log, message, info, queued);
        if (answer == PushStatus::kTooLarge && fits({}, bytes)) return PushStatus::kDiskLimit;
        if (answer != PushStatus::kDiskLimit || !more_fit) return answer;
      }
    });
    if (status == PushStatus::kAccepted && !in_memory) {
      [[maybe_unused]] const T released(std::move(message));
    }
    return status;
  }

  PushStatus push_to_disk(const T& message, std::uint64_t bytes, const Expiry& expiry) {
    const MessageInfo info{bytes, deadline_of(expiry)};
    return admit(bytes, [&](SpillLog& log) { return append(log, message, info, memory_load()); });
  }

  // The head of the queue, if it is on disk and no larger than `max_bytes`. An overdue head is
  // expired instead.
  std::optional<Taken> take_from_disk(std::uint64_t max_bytes) {
    const Section section(disk_);
    const SpillRecord* const head = head_on_disk(section.log());
    if (head == nullptr || expire_if_overdue(section.log(), *head)) return std::nullopt;
    const std::uint64_t bytes = head->info.bytes;
    if (bytes > max_bytes) return std::nullopt;
    std::optional<T> message = decode(section.log(), *head);
    if (!message) return std::nullopt;
    section.log().pop();
    ledger_.delivered += {1, bytes};
    return Taken{std::move(*message), bytes};
  }

  std::size_t expire() {
    std::size_t count = memory_.expire();
    while (epoch() % 2 == 1) {
      const Section section(disk_);
      const SpillRecord* const head = head_on_disk(section.log());
      const std::uint64_t before = ledger_.expired.count;
      if (head == nullptr || !expire_if_overdue(section.log(), *head)) break;
      count += ledger_.expired.count - before;
    }
    return count;
  }

  void set_limits(const Limits& limits) {
    require_reject(limits.overflow);
    const Section section(disk_);
    memory_.set_limits(limits);
    options_.max_count = limits.max_count;
    options_.max_bytes = limits.max_bytes;
  }

  // Under the lock, so that no push to disk is between its check and its append.
  void close() {
    const Section section(disk_);
    memory_.close();
    closed_ = true;
  }

  [[nodiscard]] SpillStats stats() const {
    const Section section(disk_);
    return ledger_.total(memory_.stats(), section.log());
  }

  [[nodiscard]] std::size_t memory_bytes() const {
    const Section section(disk_);
    return memory_.memory_bytes() + section.log().memory_bytes();
  }

 private:
  using Section = typename GuardedLog<T>::Section;

  static void require_reject(Overflow overflow) {
    if (overflow == Overflow::kReject) return;
    throw std::invalid_argument("weir: a SpillQueue spills, so leave its overflow at kReject");
  }

  // Here producers expire messages and any thread may close, whatever the caller promises.
  static Options memory_options(Options options) {
    require_reject(options.overflow);
    options.single_producer = options.single_consumer = false;
    return options;
  }

  Sink<T> memory_sink() {
    if (!disk_.has_sink()) return {};
    return [this](T&& message, DropReason /*expired*/) { disk_.expire(std::move(message)); };
  }

  [[nodiscard]] TimePoint now() const {
    return options_.clock != nullptr ? options_.clock->now() : std::chrono::steady_clock::now();
  }

  [[nodiscard]] std::optional<TimePoint> deadline_of(const Expiry& expiry) const {
    if (!expiry.ttl && !options_.ttl) return expiry.deadline;
    const Duration ttl =
        std::min(expiry.ttl.value_or(Duration::max()), options_.ttl.value_or(Duration::max()));
    return std::min(saturating_add(now(), ttl), expiry.deadline.value_or(kNever));
  }

  // Runs `place` under the lock, again each time that expiry makes room, and counts a refusal.
  template <class Place>
  PushStatus admit(std::uint64_t bytes, const Place& place) {
    for (;;) {
      const Section section(disk_);
      SpillLog& log = section.log();
      PushStatus status = PushStatus::kClosed;
      try {
        if (!closed_) status = place(log);
        if (status == PushStatus::kDiskLimit) {
          const SpillRecord* const head = head_on_disk(log);
          if (head != nullptr && expire_if_overdue(log, *head)) continue;
        }
      } catch (const std::bad_alloc&) {
        status = PushStatus::kNoMemory;
      }
      if (status != PushStatus::kAccepted) ledger_.reject(status, bytes);
      return status;
    }
  }

  // The rest need the lock.

  // Read once for each push: it sums every thread's counters.
  [[nodiscard]] SpillTally memory_load() const noexcept {
    const Stats stats = memory_.stats();
    return {stats.count, stats.bytes};
  }

  PushStatus append(SpillLog& log, const T& message, const MessageInfo& info, SpillTally queued) {
    try {
      SpillWriter& out = log.draft();
      const SpillLog::InCodec in_codec;
      codec_.encode(message, out);
    } catch (...) {
      log.abandon();
      throw;
    }
    const PushStatus status = log.commit(info);
    if (status == PushStatus::kAccepted) ledger_.raise_peak(queued, log.held());
    return status;
  }

  // Whether the memory limits leave room beside `queued`.
  [[nodiscard]] bool fits(SpillTally queued, std::uint64_t bytes) const {
    const std::optional<std::uint64_t>& max_bytes = options_.max_bytes;
    return (!options_.max_count || queued.count < *options_.max_count) &&
           (!max_bytes || (bytes <= *max_bytes && queued.bytes <= *max_bytes - bytes));
  }

  // Asked first, so that a message is not read and decoded only to be refused.
  [[nodiscard]] bool pool_has_room(std::uint64_t bytes) const {
    if (options_.pool == nullptr) return true;
    if (options_.pool->refusing()) return false;
    const PoolOptions& pool = options_.pool->options();
    const double wanted = static_cast<double>(options_.pool->stats().used_bytes) +
                          static_cast<double>(pool.per_message_overhead) +
                          static_cast<double>(options_.pool_counts_bytes ? bytes : 0);
    return wanted <= pool.back_pressure_level * static_cast<double>(pool.capacity_bytes);
  }

  [[nodiscard]] bool has_room(SpillTally queued, std::uint64_t bytes) const {
    return fits(queued, bytes) && pool_has_room(bytes);
  }

  bool push_to_memory(T& message, const MessageInfo& info) {
    return memory_.try_push(std::move(message), info.bytes, {.deadline = info.deadline}).accepted();
  }

  // Moves the oldest spilled messages to memory. True if it was the quota that stopped it.
  bool promote(SpillLog& log, std::size_t quota, SpillTally& queued) {
    for (; quota > 0; --quota) {
      if (log.empty()) return false;
      const SpillRecord* const head = has_room(queued, 0) ? log.front() : nullptr;
      if (head == nullptr || !has_room(queued, head->info.bytes)) return false;
      std::optional<T> message = decode(log, *head);
      if (!message) continue;
      if (!push_to_memory(*message, head->info)) return false;
      queued += {1, head->info.bytes};
      ledger_.promoted += {1, head->info.bytes};
      log.pop();
    }
    return true;
  }

  const SpillRecord* head_on_disk(SpillLog& log) {
    return log.empty() || memory_.front() ? nullptr : log.front();
  }

  std::optional<T> decode(SpillLog& log, const SpillRecord& head) {
    std::optional<T> message = [&] {
      const SpillLog::InCodec in_codec;
      return codec_.decode(head.payload);
    }();
    if (!message) log.pop_as_corrupt();
    return message;
  }

  // True if the head was overdue, and so is gone.
  bool expire_if_overdue(SpillLog& log, const SpillRecord& head) {
    if (!head.info.deadline || now() < *head.info.deadline) return false;
    if (disk_.has_sink()) {
      std::optional<T> message = decode(log, head);
      if (!message) return true;
      disk_.expire(std::move(*message));
    }
    ledger_.expired += {1, head.info.bytes};
    log.pop();
    return true;
  }

  mutable GuardedLog<T> disk_;
  Queue<T> memory_;
  Options options_;  // Its limits, and all below, are under the lock.
  bool closed_ = false;
  SpillLedger ledger_;
  [[no_unique_address]] Codec codec_;
};

}  // namespace weir::internal
