// The records of the threads that call a queue, and how shrink() learns that calls have ended.
//
// A call that cannot use its thread's record runs as a guest, with a record on its stack: when it
// is made from inside another call, when there is no memory for a record, or when the kernel has no
// heavy fence. Guests keep every guarantee and pay a few locked instructions more.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weir/internal/caller.h"
#include "weir/internal/sync.h"
#include "weir/internal/tally.h"
#include "weir/internal/thread_table.h"
#include "weir/stats.h"

namespace weir::internal {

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

  // The same for a thread with a record. False for none, another thread's, or one in a call.
  [[gnu::always_inline]] static bool enter(Record* record, ThreadId id) noexcept {
    if (WEIR_UNLIKELY(record == nullptr || record->activity.load(kRelaxed) != id)) return false;
    // [call-ended] release: [end-seen] may miss the last call's own store and see this one.
    record->activity.store(kInCall, kRelease);
    Sync::light_fence();  // Pairs with the heavy fence in await_calls().
    return true;
  }

  // [call-ended] release; pairs with [end-seen].
  [[gnu::always_inline]] static void leave(Record& record) noexcept {
    record.activity.store(Sync::thread_id(), kRelease);
  }
  struct Leaving {
    [[gnu::always_inline]] ~Leaving() { leave(record); }
    Record& record;
  };

  [[gnu::always_inline]] Record* find() const noexcept { return records_.find(); }

  Record* find_or_add() noexcept {
    Record* const record = records_.find();
    return record == nullptr && has_heavy_fence_ ? records_.find_or_add() : record;
  }

  [[nodiscard]] bool is_inside_call() const noexcept {
    const Record* const record = records_.find();
    return record != nullptr && is_in_call(*record);
  }

  // For a caller that has no Call.
  [[nodiscard]] Claims own_claims() const noexcept {
    const Record* const record = records_.find();
    return record != nullptr ? record->claims : Claims{};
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
      ThreadId in_call = kInCall;
      record.activity.compare_exchange_strong(in_call, kAwaited, kRelaxed, kRelaxed);
      // [end-seen] acquire; pairs with [call-ended].
      const auto has_ended = [&] { return record.activity.load(kAcquire) != kAwaited; };
      const bool ended = await(has_ended);
      if (ended) idle(record);
      all_ended = all_ended && ended;
    });
    // [guests-counted] acq_rel; pairs with [guest-left] and [guest-came].
    return await([this] { return guests_.fetch_add(0, std::memory_order_acq_rel) == 0; }) &&
           all_ended;
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept { return records_.allocated_bytes(); }

 private:
  [[gnu::always_inline]] static bool is_in_call(const Record& own) noexcept {
    return own.activity.load(kRelaxed) != Sync::thread_id();
  }

  ThreadTable<Record, Sync> records_;
  const bool has_heavy_fence_ = Sync::has_heavy_fence();
  Tally<Sync> guest_tally_;
  mutable Atomic<Sync, std::uint32_t> guests_{0};
};

}  // namespace weir::internal
