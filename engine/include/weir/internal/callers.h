// What a queue keeps for each thread that calls it, and how shrink() learns that calls have ended.
//
// A call that cannot use its thread's record runs as a guest, with a record on its stack: when it
// is made from inside another call, when there is no memory for a record, or when the kernel has no
// heavy fence. Guests keep every guarantee and pay a few locked instructions more.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "weir/internal/node.h"
#include "weir/internal/node_store.h"
#include "weir/internal/pool_charges.h"
#include "weir/internal/sync.h"
#include "weir/internal/tally.h"
#include "weir/internal/thread_table.h"
#include "weir/stats.h"

namespace weir::internal {

// What a producer remembers of the head and the rules, so that most pushes read neither.
template <class Sync>
struct Known {
  // An end link minus this is the count after one more push; or is huge, if the rules have changed.
  // set_limits() clears it, so a thread that is idle for 2^24 changes takes no old era for a new
  // one.
  Atomic<Sync, std::uint64_t> base_end{0};
  std::uint64_t base_low = 0;
  std::uint32_t base_high = 0;
  Overflow overflow = Overflow::kReject;
  // A load within this is within the limit, and is no new peak.
  Load safe;
  Load limit;
};

template <class Sync>
struct Caller {
  void update_safe_load() noexcept {
    const Load peak = tally.peak();
    known.safe = {std::min(peak.count, known.limit.count), std::min(peak.bytes, known.limit.bytes)};
  }

  // Odd during a call.
  Atomic<Sync, std::uint32_t> activity{0};
  std::uint32_t free_losses = 0;  // See back_off().
  Cursor cursor;
  Known<Sync> known;
  PoolCharges::Memo pool_account = nullptr;
  Tally<Sync> tally;
};

template <class Sync>
class Callers {
 public:
  using Record = Caller<Sync>;

  // Keeps every node that the thread can reach allocated, for as long as it lives.
  class Visit {
   public:
    // [guest-came] acquire; pairs with [guests-counted].
    explicit Visit(const Callers& callers) noexcept : guests_(callers.guests_) {
      guests_.fetch_add(1, kAcquire);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    // [guest-left] release; pairs with [guests-counted].
    ~Visit() { guests_.fetch_sub(1, kRelease); }

   private:
    Atomic<Sync, std::uint32_t>& guests_;
  };

  // The same for a thread with a record. It does nothing if given none, or one that is in a call.
  class Call {
   public:
    [[gnu::always_inline]] explicit Call(Record* record) noexcept
        : record_(record), activity_(record != nullptr ? record->activity.load(kRelaxed) : 1) {
      if (!*this) [[unlikely]] {
        return;
      }
      // [call-ended] release: [end-seen] may miss the last call's own store and see this one.
      record_->activity.store(activity_ + 1, kRelease);
      Sync::light_fence();  // Pairs with the heavy fence in await_calls().
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    // [call-ended] release; pairs with [end-seen].
    [[gnu::always_inline]] ~Call() {
      if (*this) [[likely]] {
        record_->activity.store(activity_ + 2, kRelease);
      }
    }

    explicit operator bool() const noexcept { return !is_in_call(activity_); }
    Record& operator*() const noexcept { return *record_; }

   private:
    Record* const record_;
    const std::uint32_t activity_;
  };

  [[gnu::always_inline]] Record* find() const noexcept { return records_.find(); }

  Record* find_or_add() noexcept {
    Record* const record = records_.find();
    return record == nullptr && has_heavy_fence_ ? records_.find_or_add() : record;
  }

  [[nodiscard]] bool is_inside_call() const noexcept {
    const Record* const record = records_.find();
    return record != nullptr && is_in_call(record->activity.load(kRelaxed));
  }

  void absorb(const Record& guest) noexcept { guest_tally_.absorb(guest.tally); }

  void add_tallies_to(Stats& stats) const noexcept {
    guest_tally_.add_to(stats);
    records_.for_each([&stats](const Record& record) { record.tally.add_to(stats); });
  }

  template <class Act>
  void for_each(Act act) const {
    records_.for_each(act);
  }

  // Waits for the calls that are in progress; any that begins later sees what this thread has
  // written. Gives `idle` each record whose call has ended. False if patience ran out first.
  template <class Idle>
  bool await_calls(Idle idle) noexcept {
    int naps = Sync::kPatienceNaps;
    const auto await = [&naps](auto done) {
      while (!done()) {
        if (naps == 0) return false;
        --naps;
        Sync::nap();
      }
      return true;
    };
    if (has_heavy_fence_) Sync::heavy_fence();
    bool all_ended = true;
    records_.for_each([&](Record& record) {
      // [end-seen] acquire; pairs with [call-ended].
      const auto activity = [&record] { return record.activity.load(kAcquire); };
      const std::uint32_t seen = activity();
      const bool ended = !is_in_call(seen) || await([&] { return activity() != seen; });
      if (ended) idle(record);
      all_ended = all_ended && ended;
    });
    // [guests-counted] acq_rel; pairs with [guest-left] and [guest-came].
    return await([this] { return guests_.fetch_add(0, std::memory_order_acq_rel) == 0; }) &&
           all_ended;
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept { return records_.allocated_bytes(); }

 private:
  static bool is_in_call(std::uint32_t activity) noexcept { return activity % 2 == 1; }

  ThreadTable<Record, Sync> records_;
  const bool has_heavy_fence_ = Sync::has_heavy_fence();
  Tally<Sync> guest_tally_;
  mutable Atomic<Sync, std::uint32_t> guests_{0};
};

}  // namespace weir::internal
