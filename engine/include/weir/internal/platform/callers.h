// A queue's records of the threads that call it. Every call visits one record, and has it to
// itself.
//
// A thread enters its own record with a plain store. If that record is in use, as it is for a call
// from inside the sink, the call claims a spare one with a CAS. Either way the visit is how
// shrink() and the destructor learn that a call is in progress.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

// What a record is found by. Threads that promise to take turns share a key.
using CallerKey = std::uintptr_t;
inline constexpr CallerKey kEachThread = 0;
inline constexpr CallerKey kTheProducer = 1;
inline constexpr CallerKey kTheConsumer = 2;
inline constexpr CallerKey kFirstSpare = 3;
// A thread's key is part of an address, and so above this.
inline constexpr CallerKey kLastSpare = 1023;

template <class State, class Sync>
class Callers {
 public:
  struct alignas(kLineBytes) Record {
    Record(CallerKey own_key, bool fenced) noexcept : gate(fenced ? kFenced : 0), key(own_key) {}
    [[nodiscard]] bool is_spare() const noexcept { return kFirstSpare <= key && key <= kLastSpare; }

    Atomic<Sync, ThreadId> visitor{kNoThread};
    Atomic<Sync, std::uint32_t> gate;
    State state;
    // Other threads read the rest, so a State keeps its busiest members first.
    const CallerKey key;
    std::array<Atomic<Sync, Record*>, 2> children{};
  };

  class Visit {
   public:
    [[gnu::always_inline]] Visit(Callers& callers, CallerKey key) noexcept
        : record(callers.enter(key)) {}
    // For a call that needs nothing kept for it. It adds no record for its thread.
    explicit Visit(Callers& callers) noexcept : record(callers.claim_spare()) {}
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    [[gnu::always_inline]] ~Visit() {
      Sync::note_write(&record.state);
      leave(record);
    }

    Record& record;
  };

  Callers() = default;
  Callers(const Callers&) = delete;
  Callers& operator=(const Callers&) = delete;
  ~Callers() {
    for (auto& root : roots_) destroy_tree(root.load(kRelaxed));  // No call is in progress.
  }

  // The record that a visit with this key would have had, were it free. Null if there is no memory.
  Record* record_for(CallerKey shared) noexcept {
    const ThreadId id = Sync::assign_thread_id();
    return find_or_add(shared != kEachThread ? shared
                       : id == kSomeThread   ? kTheProducer
                                             : key_of(id));
  }

  // For a destructor: a call may still be on its way out when its effect has been seen.
  void await_stragglers() noexcept {
    for_each([](Record& record) {
      for (int looks = 0; is_visited(record); ++looks) {
        looks < Sync::kLooksBeforeSleep ? Sync::spin(1) : Sync::nap();
      }
    });
  }

  // Waits for the calls that are in progress; any that begins later sees what this thread has
  // written. Gives `idle` each record's state while no call can. False if it could not wait for
  // all.
  template <class Idle>
  bool await_calls(Idle idle) noexcept {
    const ThreadId id = Sync::assign_thread_id();
    bool possible = true;
    bool needs_fence = false;
    for_each([&](Record& record) {
      possible = possible && record.visitor.load(kRelaxed) != id;
      if (record.gate.load(kRelaxed) != 0) return;
      record.gate.store(kSeized, kRelaxed);
      needs_fence = needs_fence || record.key != key_of(id);
    });
    possible = possible && (!needs_fence || Sync::heavy_fence());
    int naps = Sync::kPatienceNaps;
    for_each([&](Record& record) {
      const std::uint32_t gate = record.gate.load(kRelaxed);
      if (gate == 0) return;  // It is newer than this call.
      // Spares are seized one at a time, so that calls find another and add none.
      // [gate-shut] seq_cst; with [record-claimed], one of the two sees the other.
      record.gate.store(gate | kSeized, kSeqCst);
      while (possible && is_visited(record)) {
        possible = naps-- > 0;
        Sync::nap();
      }
      if (possible) idle(record.state);
      record.gate.store(gate & kFenced, kRelease);  // [gate-opened]; pairs with [gate-passed].
    });
    return possible;
  }

  template <class Act>
  void for_each(Act act) noexcept {
    act(first_spare_);
    for (auto& root : roots_) for_each_below(root, act);
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    std::size_t records = 0;
    for_each([&records](Record&) { ++records; });
    return (records - 1) * sizeof(Record);
  }

  // How many threads have called, at the least. Relaxed: it only sizes things.
  [[nodiscard]] std::uint32_t count() const noexcept { return count_.load(kRelaxed); }

 private:
  using Link = Atomic<Sync, Record*>;
  static constexpr std::size_t kRoots = 4;
  static constexpr std::uint32_t kSeized = 1;
  static constexpr std::uint32_t kFenced =
      2;  // No heavy fence reaches it, so it is entered by CAS.

  // Neighbouring seats get neighbouring keys.
  static CallerKey key_of(ThreadId id) noexcept { return id / sizeof(ProcessId); }

  [[gnu::always_inline]] Record& enter(CallerKey shared) noexcept {
    const ThreadId id = Sync::thread_id();
    Record* const record = find(shared != kEachThread ? shared : key_of(id));
    // [record-free] acquire; pairs with [call-ended], which a fiber may reach on another thread.
    if (WEIR_LIKELY(record != nullptr && id != kNoThread &&
                    record->visitor.load(kAcquire) == kNoThread)) {
      record->visitor.store(id, kRelaxed);
      Sync::light_fence();  // Pairs with the heavy fence in await_calls().
      if (WEIR_LIKELY(record->gate.load(kAcquire) == 0)) return *record;  // [gate-passed]
      leave(*record);
    }
    return claim_own(shared);
  }

  // [call-ended] release; pairs with [record-free], [record-claimed] and [end-seen].
  [[gnu::always_inline]] static void leave(Record& record) noexcept {
    record.visitor.store(kNoThread, kRelease);
  }

  static bool is_visited(const Record& record) noexcept {
    // [end-seen] seq_cst; pairs with [call-ended], and follows [gate-shut].
    const ThreadId visitor = record.visitor.load(kSeqCst);
    return visitor != kNoThread && Sync::is_here(visitor);
  }

  static bool claim(Record* record, ThreadId id) noexcept {
    ThreadId free = kNoThread;
    // [record-claimed] seq_cst, both; pairs with [call-ended], [gate-shut] and [gate-opened].
    if (record == nullptr || !record->visitor.compare_exchange_strong(free, id, kSeqCst, kRelaxed))
      return false;
    if ((record->gate.load(kSeqCst) & kSeized) == 0) return true;
    record->visitor.store(kNoThread, kRelease);  // [call-ended]
    return false;
  }

  [[gnu::noinline]] Record& claim_own(CallerKey shared) noexcept {
    const ThreadId id = Sync::assign_thread_id();
    if (id == kSomeThread) return claim_spare();
    Record* const record = find_or_add(shared != kEachThread ? shared : key_of(id));
    return claim(record, id) ? *record : claim_spare();
  }

  // Without memory for another spare, it waits for one.
  [[gnu::noinline]] Record& claim_spare() noexcept {
    for (const ThreadId id = Sync::assign_thread_id();; Sync::nap()) {
      Record* record = &first_spare_;
      for (CallerKey key = kFirstSpare; record != nullptr; record = find_or_add(++key)) {
        if (claim(record, id)) return *record;
        if (key == kLastSpare) break;
      }
    }
  }

  // The records form a tree on the bits of their keys.
  [[gnu::always_inline]] Record* find(CallerKey key) noexcept {
    Record* record = follow(roots_[key % kRoots]);
    for (CallerKey path = key / kRoots; WEIR_UNLIKELY(record != nullptr && record->key != key);
         path /= 2) {
      record = follow(record->children[path % 2]);
    }
    return record;
  }

  // [record-seen] seq_cst; pairs with [record-added].
  [[gnu::always_inline]] static Record* follow(Link& link) noexcept { return link.load(kSeqCst); }

  // Null if there is no memory.
  Record* find_or_add(CallerKey key) noexcept {
    if (Record* const found = find(key)) return found;
    const bool spare = kFirstSpare <= key && key <= kLastSpare;
    Record* const added = create<Record, Sync>(key, spare || !has_heavy_fence_);
    if (added == nullptr) return nullptr;
    Link* link = &roots_[key % kRoots];
    for (CallerKey path = key / kRoots;; path /= 2) {
      Record* none = nullptr;
      // [record-added] seq_cst; pairs with [record-seen]. A record that await_calls() misses
      // belongs to a call that sees what it was called to wait out.
      if (link->compare_exchange_strong(none, added, kSeqCst, kRelaxed)) break;
      Record* const there = follow(*link);
      if (there->key == key) return destroy<Sync>(added), there;
      link = &there->children[path % 2];
    }
    if (!spare) count_.fetch_add(1, kRelaxed);
    return added;
  }

  template <class Act>
  static void for_each_below(Link& link, Act& act) noexcept {
    Record* const record = follow(link);
    if (record == nullptr) return;
    act(*record);
    for (Link& child : record->children) for_each_below(child, act);
  }

  static void destroy_tree(Record* record) noexcept {
    if (record == nullptr) return;
    for (Link& child : record->children) destroy_tree(child.load(kRelaxed));
    destroy<Sync>(record);
  }

  std::array<Link, kRoots> roots_{};
  Atomic<Sync, std::uint32_t> count_{0};
  const bool has_heavy_fence_ = Sync::has_heavy_fence();
  Record first_spare_{kFirstSpare, true};  // So that a pop needs no memory.
};

}  // namespace weir::internal
