// A record for each thread that calls a queue, found by the thread's key. Threads come and go with
// no registration: a new one takes over the record of one that has exited.
#pragma once

#include "weir/internal/platform/level.h"

namespace weir::internal {

// The last two are for calls that are not traffic. kOther uses a thread's record only if it has
// one. kEvictor needs one, or else its losses could reach the sink on another thread.
enum class Side : std::uint8_t { kProducer, kConsumer, kEvictor, kOther };

// `State` has on_new_thread(), for the thread that takes it over, and on_lost_call(), for a fork.
template <class State, class Sync>
class Callers {
 public:
  struct alignas(kLineBytes) Caller : State {
    // The mark of a call in progress, which shrink() and the destructor wait on. A light fence, or
    // the call's own first release, publishes it.
    WEIR_INLINE void enter() noexcept { Sync::add_alone(depth, 1, kRelaxed); }
    // [call-ended] release; pairs with [calls-read].
    WEIR_INLINE void leave() noexcept { Sync::add_alone(depth, ~std::uint64_t{0}, kRelease); }
    // For a call that ends on another thread, and for any on the common record.
    void leave_from_afar() noexcept { ended_afar.fetch_add(1, kRelease); }  // [call-ended]

    // [calls-read] acquire; pairs with [call-ended].
    WEIR_INLINE std::uint64_t calls() const noexcept {
      const std::uint64_t ended = ended_afar.load(kAcquire);
      return depth.load(kAcquire) - ended;
    }

    Atomic<Sync, std::uint64_t> depth{0};
    Atomic<Sync, std::uint64_t> ended_afar{0};
    Atomic<Sync, std::uint64_t> key{kNobody};
    Caller* older = nullptr;
  };

  // A side that is declared single has one record, whichever thread is on it.
  Callers(bool single_producer, bool single_consumer) noexcept
      : producer_bits_(single_producer ? ~std::uint64_t{0} : 0),
        consumer_bits_(single_consumer ? 0 : ~std::uint64_t{0}) {}
  Callers(const Callers&) = delete;
  Callers& operator=(const Callers&) = delete;
  WEIR_COLD ~Callers() {
    for (Caller* each = newest(); each != &common;) destroy<Sync>(std::exchange(each, each->older));
    for (Slot* slots = slots_.load(kRelaxed); slots != first_slots_;)
      Sync::deallocate(std::exchange(slots, smaller_than(slots)) - 1, alignof(Slot));
  }

  // For first tries. It may miss a record that is there.
  WEIR_INLINE bool find(Side side, Caller*& me) const noexcept {
    const std::uint64_t key = key_for(side, Sync::Thread::cached());
    const Slot& slot = slot_for(key, 0);
    // Relaxed: only this key's own thread has written a slot that holds it.
    me = slot.caller.load(kRelaxed);
    return slot.key.load(kRelaxed) == key;
  }

  // The same for a thread that keeps to one queue, with no load that waits for another. It gives
  // what was memorized, which must last as long as the record is the thread's.
  template <class Memorized>
  WEIR_INLINE bool recall(Side side, Memorized*& pointer) const noexcept {
    const Memo& memo = Sync::Thread::memo(static_cast<int>(side));
    pointer = static_cast<Memorized*>(memo.pointer);
    // The thread is in the tag, since a fiber that has moved may read its last thread's memo.
    return memo.tag == name_ + Sync::thread_pointer();
  }
  auto* memorize(Side side, auto* pointer) const noexcept {
    if (pointer != nullptr)
      Sync::Thread::memo(static_cast<int>(side)) = {name_ + Sync::thread_pointer(), pointer};
    return pointer;
  }

  // Null if the calling thread has yet to make a call.
  [[gnu::noinline]] Caller* search(Side side) const noexcept {
    const std::uint64_t key = key_for(side, Sync::Thread::cached());
    for (std::uint64_t probe = 0; probe < kProbes; ++probe) {
      const Slot& slot = slot_for(key, probe);
      if (slot.key.load(kRelaxed) == key) return slot.caller.load(kRelaxed);
    }
    return nullptr;
  }
  // The common record if there is no memory for another.
  WEIR_INLINE Caller& find_or_add(Side side) noexcept {
    Caller* me = nullptr;
    if (WEIR_LIKELY(find(side, me)) || (me = search(side)) != nullptr) return *me;
    return side == Side::kOther ? common : enrol(side);
  }

  template <class Act>
  void for_each(Act act) noexcept {
    for (Caller* each = newest(); each != nullptr; each = each->older) act(*each);
  }
  [[nodiscard]] bool are_idle() noexcept {
    bool is_busy = false;
    for_each(
        [&is_busy](const Caller& each) { is_busy |= static_cast<std::int64_t>(each.calls()) > 0; });
    return !is_busy;
  }
  [[nodiscard]] bool has_single_consumer() const noexcept { return consumer_bits_ == 0; }
  // Relaxed: these are only hints.
  WEIR_INLINE bool is_alone() const noexcept { return count_.load(kRelaxed) == 1; }
  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    const std::size_t slots = 2 * (mask_.load(kRelaxed) + 1 - kFirstSlots);
    return count_.load(kRelaxed) * sizeof(Caller) + slots * sizeof(Slot);
  }

  // Frees the records of threads that have exited for new ones to take. Returns how many are left.
  std::uint64_t release_departed() noexcept {
    std::uint64_t left = 0;
    for_each([&](Caller& each) {
      const std::uint64_t key = each.key.load(kRelaxed);
      if (!is_threads(key)) return;
      Sync::Thread::has_exited(key) ? void(change_key(each, key, kNobody)) : void(++left);
    });
    return left;
  }
  [[nodiscard]] static bool is_released(const Caller& caller) noexcept {
    return caller.key.load(kRelaxed) == kNobody;
  }

  // Only the forking thread's calls go on, under its new key. True if another was in progress.
  bool repair_after_fork() noexcept {
    const std::uint64_t own_key = Sync::Thread::renew();
    bool was_busy = false;
    for_each([&](Caller& each) {
      const std::uint64_t key = each.key.load(kRelaxed);
      const bool is_own = is_threads(key) && Sync::Thread::share_a_pointer(key, own_key);
      if (is_threads(key)) change_key(each, key, is_own ? own_key : kNobody);
      if (is_own || each.calls() == 0) return;
      was_busy = true;
      each.depth.store(each.ended_afar.load(kRelaxed), kRelaxed);
      each.on_lost_call();
    });
    return was_busy;
  }

 private:
  static constexpr std::uint64_t kNobody = 1;  // The declared sides are 0 and all ones.
  static constexpr std::uint64_t kFirstSlots = 8;
  static constexpr std::uint64_t kProbes = 4;

  // The table is only a cache of the list, so a larger one starts empty.
  struct alignas(16) Slot {
    Atomic<Sync, std::uint64_t> key{kNobody};
    Atomic<Sync, Caller*> caller{nullptr};
  };

  static bool is_threads(std::uint64_t key) noexcept { return key + 1 > kNobody + 1; }
  WEIR_INLINE std::uint64_t key_for(Side side, std::uint64_t key) const noexcept {
    return side == Side::kProducer   ? key | producer_bits_
           : side == Side::kConsumer ? key & consumer_bits_
                                     : key;
  }
  // [table-seen] acquire; pairs with [table-grown]. The mask is read first, so it is never too
  // wide.
  WEIR_INLINE Slot& slot_for(std::uint64_t key, std::uint64_t probe) const noexcept {
    const std::uint64_t index = (key + probe) & mask_.load(kAcquire);
    return slots_.load(kAcquire)[index];
  }
  // [caller-seen] acquire; pairs with [caller-added].
  Caller* newest() const noexcept { return newest_.load(kAcquire); }

  WEIR_COLD Caller& enrol(Side side) noexcept {
    const std::uint64_t key = key_for(side, Sync::Thread::renew());
    Caller* me = take_over(key);
    if (me == nullptr && count_.load(kRelaxed) >= next_release_.load(kRelaxed)) {
      next_release_.store(2 * (release_departed() + kFirstSlots), kRelaxed);
      me = take_over(key);
    }
    if (me == nullptr && (me = add(key)) == nullptr) return common;
    forget(key);
    while (!remember(key, *me) && grow()) {
    }
    return *me;
  }

  // This key's record; or else that of a thread which had its pointer; or else a released one.
  WEIR_COLD Caller* take_over(std::uint64_t key) noexcept {
    for (const bool takes_any : {false, true}) {
      for (Caller* each = newest(); each != &common; each = each->older) {
        const std::uint64_t old = each->key.load(kRelaxed);
        if (old == key) return each;
        const bool is_free = takes_any ? old == kNobody
                                       : is_threads(old) && is_threads(key) &&
                                             Sync::Thread::share_a_pointer(old, key);
        if (is_free && each->calls() == 0 && change_key(*each, old, key))
          return each->on_new_thread(), each;
      }
    }
    return nullptr;
  }

  bool change_key(Caller& caller, std::uint64_t from, std::uint64_t to) noexcept {
    // [key-changed] pairs with itself: whoever saw the last thread exit passes that on.
    if (!caller.key.compare_exchange_strong(from, to, std::memory_order_acq_rel, kRelaxed))
      return false;
    forget(from);
    return true;
  }

  Caller* add(std::uint64_t key) noexcept {
    Caller* const me = create<Caller, Sync>();
    if (me == nullptr) return nullptr;
    me->key.store(key, kRelaxed);
    count_.fetch_add(1, kRelaxed);
    me->older = newest_.load(kRelaxed);
    // [caller-added] seq_cst; pairs with [caller-seen], and comes before the first mark's fence.
    while (!newest_.compare_exchange_strong(me->older, me, kSeqCst, kRelaxed)) {
    }
    return me;
  }

  bool remember(std::uint64_t key, Caller& me) noexcept {
    for (std::uint64_t probe = 0; probe < kProbes; ++probe) {
      Slot& slot = slot_for(key, probe);
      std::uint64_t empty = kNobody;
      // [slot-taken] acquire; pairs with [slot-freed], so that its last owner's store comes first.
      if (slot.key.compare_exchange_strong(empty, key, kAcquire, kRelaxed))
        return slot.caller.store(&me, kRelaxed), true;
    }
    return false;
  }
  WEIR_COLD void forget(std::uint64_t key) noexcept {
    for (std::uint64_t probe = 0; probe < kProbes && key != kNobody; ++probe) {
      std::uint64_t seen = key;
      slot_for(key, probe)
          .key.compare_exchange_strong(seen, kNobody, kRelease, kRelaxed);  // [slot-freed]
    }
  }

  // The slot before a table's first holds its size, and names the table that it replaced.
  static Slot* smaller_than(Slot* slots) noexcept {
    return reinterpret_cast<Slot*>(slots[-1].caller.load(kRelaxed));
  }
  bool grow() noexcept {
    Slot* old = slots_.load(kAcquire);  // [table-seen]
    const std::uint64_t size = 2 * (old == first_slots_ ? kFirstSlots : old[-1].key.load(kRelaxed));
    auto* const memory =
        static_cast<Slot*>(Sync::allocate((size + 1) * sizeof(Slot), alignof(Slot)));
    if (memory == nullptr) return false;
    for (std::uint64_t i = 0; i <= size; ++i) ::new (memory + i) Slot;
    memory->key.store(size, kRelaxed);
    memory->caller.store(reinterpret_cast<Caller*>(old), kRelaxed);
    // [table-grown] release; pairs with [table-seen].
    if (!slots_.compare_exchange_strong(old, memory + 1, kRelease, kRelaxed)) {
      Sync::deallocate(memory, alignof(Slot));
      return true;
    }
    for (std::uint64_t mask = mask_.load(kRelaxed);
         mask < size - 1 && !mask_.compare_exchange_strong(mask, size - 1, kRelease, kRelaxed);) {
    }
    return true;
  }

  const std::uint64_t name_ = Sync::Thread::new_name(reinterpret_cast<std::uintptr_t>(this));
  Atomic<Sync, Slot*> slots_{first_slots_};
  Atomic<Sync, std::uint64_t> mask_{kFirstSlots - 1};
  const std::uint64_t producer_bits_;
  const std::uint64_t consumer_bits_;
  Atomic<Sync, std::uint64_t> count_{0};
  Atomic<Sync, std::uint64_t> next_release_{2 * kFirstSlots};
  Atomic<Sync, Caller*> newest_{&common};
  Slot first_slots_[kFirstSlots];

 public:
  Caller common;  // Any number of threads may use it at once.
};

}  // namespace weir::internal
