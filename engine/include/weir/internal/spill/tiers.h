// A lock-free queue in memory with a log on disk behind it, kept in one order.
//
// Invariant: a message in memory was not pushed after one on disk. A push goes to memory only if
// it saw the disk empty, and a message leaves the disk, under the lock, only for the tail of
// memory or when memory is empty. A push that saw the disk empty and then stalled may reach memory
// late, but it overlaps every push that it overtakes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <stdexcept>
#include <utility>

#include "weir/internal/spill/ledger.h"
#include "weir/internal/spill/log.h"
#include "weir/internal/spill/section.h"
#include "weir/memory_pool.h"
#include "weir/queue.h"

namespace weir::internal {

template <class T, class Codec>
class SpillTiers {
  using Sync = NativeSync;

 public:
  SpillTiers(DiskBuffer& disk, const Options& options, Sink<T> sink, Codec codec)
      : hub_(options),
        disk_(disk, std::move(sink),
              [this](T&& message, DropReason reason) { core().lose(message, reason); }),
        memory_(QueueAccess::make_part<T, Sync>(memory_options(options), memory_sink(), {&hub_})),
        pool_(options),
        options_(options),
        codec_(std::move(codec)) {}
  ~SpillTiers() { hub_.await_stragglers(); }

  [[nodiscard]] Queue<T>& memory() noexcept { return memory_; }
  [[nodiscard]] const Queue<T>& memory() const noexcept { return memory_; }

  // What PopCalls needs.
  Outlet<T, Sync>& hub() noexcept { return hub_; }
  Loans<T, Sync>& loans() noexcept { return hub_.loans; }
  Lender<T, Sync>* lender() noexcept { return nullptr; }
  [[nodiscard]] bool has_returns() const noexcept { return hub_.loans.has_returns(); }
  [[nodiscard]] std::uint64_t count_up_to(std::uint64_t most) const noexcept {
    const std::uint64_t in_memory = memory_.size();
    return in_memory >= most || (epoch() % 2 == 0 && !hub_.loans.is_open()) ? in_memory
                                                                            : stats().count;
  }

  Found pop(Request request, std::optional<T>& out, Receipt& receipt) {
    for (;;) {
      const std::uint64_t seen = epoch();
      if (seen % 2 == 1) request.proof = Proof::kForSleep;
      const Found found = core().pop(request, out, receipt);
      receipt.source = &from_memory_;
      if (found != Found::kNothing && found != Found::kDrained) return found;
      if (disk_empty_since(seen)) return found;
      const Found on_disk = take_from_disk(request, out, receipt);
      if (on_disk != Found::kNothing) return on_disk;
    }
  }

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
    const Stay stay(hub_.waiting);
    const MessageInfo info = info_of(bytes, expiry);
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
    const Stay stay(hub_.waiting);
    const MessageInfo info = info_of(bytes, expiry);
    return admit(bytes, [&](SpillLog& log) { return append(log, message, info, memory_load()); });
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
    const Stay stay(hub_.waiting);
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
  using Stay = typename Presence<Sync>::Stay;

  // The memory part does not lend in its own name, so it never takes the loans' lock, which a
  // thread may hold while it waits for the disk's.
  class Tier final : public Lender<T, Sync> {
   public:
    explicit Tier(SpillTiers& tiers) noexcept : tiers_(tiers) {}

    void end_loan(std::uint64_t count, const Receipt& sum, Exit exit,
                  Refund refund) noexcept override {
      if (this == &tiers_.from_memory_) return tiers_.core().end_loan(count, sum, exit, refund);
      tiers_.ledger_.ended_count[static_cast<std::size_t>(exit)] += count;
      tiers_.ledger_.ended_bytes[static_cast<std::size_t>(exit)] += sum.bytes;
      tiers_.disk_.end_loan(sum.disk_bytes);
    }
    void lose(T& message, DropReason reason) noexcept override {
      tiers_.core().lose(message, reason);
    }
    void announce_return() noexcept override { tiers_.hub_.arrivals.announce_one(); }

   private:
    SpillTiers& tiers_;
  };

  QueueCore<T, Sync>& core() const noexcept { return QueueAccess::core(memory_); }

  // kNothing if the head of the queue is not on disk, or has just been dropped.
  Found take_from_disk(Request request, std::optional<T>& out, Receipt& receipt) {
    const Stay stay(hub_.waiting);
    const Section section(disk_);
    SpillLog& log = section.log();
    const SpillRecord* const head = head_on_disk(log);
    if (head == nullptr) return Found::kNothing;
    receipt = {head->info.bytes, head->info.deadline.value_or(kNever), &from_disk_};
    const bool overdue = hub_.timing.is_overdue(receipt.deadline);
    if (overdue && !request.on_loan) {
      const std::uint64_t before = ledger_.expired.count;
      expire_if_overdue(log, *head);
      return request.only_overdue && ledger_.expired.count != before ? Found::kOverdue
                                                                     : Found::kNothing;
    }
    if (!overdue && (request.only_overdue || receipt.bytes > request.max_bytes))
      return Found::kKept;
    std::optional<T> message = decode(log, *head);
    if (!message) return Found::kNothing;
    out.emplace(std::move(*message));
    (request.on_loan ? ledger_.lent : ledger_.delivered) += {1, receipt.bytes};
    request.on_loan ? void(receipt.disk_bytes = log.pop_on_loan()) : log.pop();
    return overdue ? Found::kOverdue : Found::kMessage;
  }

  static void require_reject(Overflow overflow) {
    if (overflow == Overflow::kReject) return;
    throw std::invalid_argument("weir: a SpillQueue spills, so leave its overflow at kReject");
  }

  // Any thread may move messages to memory, whatever the caller promises.
  static Options memory_options(Options options) {
    require_reject(options.overflow);
    options.single_producer = options.single_consumer = false;
    return options;
  }

  Sink<T> memory_sink() {
    if (!disk_.has_sink()) return {};
    return [this](T&& message, DropReason reason) { disk_.expire(std::move(message), reason); };
  }

  [[nodiscard]] MessageInfo info_of(std::uint64_t bytes, const Expiry& expiry) const {
    return *describe(Receipt{bytes, hub_.timing.deadline_for(expiry)});
  }

  // Runs `place` under the lock, again each time that expiry makes room, and counts a refusal.
  template <class Place>
  PushStatus admit(std::uint64_t bytes, const Place& place) {
    const PushStatus status = admit_quietly(bytes, place);
    // After the section, which is when consumers can see the message.
    if (status == PushStatus::kAccepted) hub_.arrivals.announce_one();
    return status;
  }

  template <class Place>
  PushStatus admit_quietly(std::uint64_t bytes, const Place& place) {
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
  [[nodiscard]] bool has_room(SpillTally queued, std::uint64_t bytes) const {
    return fits(queued, bytes) && (!pool_.exists() || pool_.has_room(bytes));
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
    if (!hub_.timing.is_overdue(head.info.deadline.value_or(kNever))) return false;
    if (disk_.has_sink()) {
      std::optional<T> message = decode(log, head);
      if (!message) return true;
      disk_.expire(std::move(*message));
    }
    ledger_.expired += {1, head.info.bytes};
    log.pop();
    return true;
  }

  Outlet<T, Sync> hub_;
  Tier from_memory_{*this};
  Tier from_disk_{*this};
  mutable GuardedLog<T> disk_;
  Queue<T> memory_;
  const PoolShare pool_;
  Options options_;  // Its limits, and all below, are under the lock.
  bool closed_ = false;
  SpillLedger ledger_;
  [[no_unique_address]] Codec codec_;
};

}  // namespace weir::internal
