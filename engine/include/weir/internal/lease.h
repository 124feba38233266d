// The right to move one end of the chain with plain stores, where others need a CAS.
//
// One word counts the leases and says whether the latest is out. Its holder stores only while that
// word is the ticket that it was given. Anyone else first ends the lease: it marks the word, and
// either the holder's next call gives the lease back, or a heavy fence cuts short the store that it
// may be in. Until then the holder's last stores may be unseen, so no one answers from that end.
//
// Without restartable sequences only a declared side has leases, and that fence is followed by a
// wait for the store.
#pragma once

#include <cstdint>
#include <utility>

#include "weir/internal/lease_terms.h"
#include "weir/internal/link.h"
#include "weir/internal/sync.h"

namespace weir::internal {

// One thread's standing at one end.
struct Claim {
  static constexpr std::uint64_t kNoTicket = ~std::uint64_t{0};

  std::uint64_t ticket = kNoTicket;
  Streak streak;
};

// What the thread at an end writes with every call, so it has cache lines to itself.
template <class Sync>
struct alignas(kIsolationBytes) End {
  // The head, or the tail hint.
  mutable Atomic<Sync, std::uint64_t> place;
  // Only where a store cannot be cut short.
  Atomic<Sync, bool> storing{false};
};

template <class Sync>
class Lease {
 public:
  using Word = Atomic<Sync, std::uint64_t>;

  // `promised`: the user has declared one thread at a time on this side.
  Lease(End<Sync>& end, bool promised, bool allowed) noexcept
      : slot_(Sync::restart_slot()),
        end_(end),
        promised_(promised && Sync::has_heavy_fence()),
        on_offer_(promised_ || (allowed && slot_ != 0)),
        terms_(promised_) {}

  [[nodiscard]] bool is_promised() const noexcept { return promised_; }

  // Relaxed: store() asks again.
  [[nodiscard, gnu::always_inline]] bool is_held_by(const Claim& mine) const noexcept {
    return state_.load(kRelaxed) == mine.ticket;
  }

  // Whether it is out, and not this thread's to use.
  [[nodiscard, gnu::always_inline]] bool is_in_the_way(const Claim& mine) const noexcept {
    const std::uint64_t seen = state();
    return is_out(seen) && seen != mine.ticket;
  }

  // If not, swap_unleased() may follow. As for swap(), its `from` must have been read by now.
  [[nodiscard, gnu::always_inline]] bool is_at_stake(const Claim& mine) const noexcept {
    return is_out(state()) || mine.streak.length >= Sync::kLeaseStreak;
  }

  // Whether an answer has to reckon with stores that this thread cannot yet see.
  [[nodiscard, gnu::always_inline]] bool may_hide_stores(const Claim& mine) const noexcept {
    return is_in_the_way(mine) && !promised_;
  }

  // Take this before a read of this end, and ask hid_nothing_since() after it.
  [[nodiscard, gnu::always_inline]] std::uint64_t mark() const noexcept { return state(); }
  [[nodiscard, gnu::always_inline]] bool hid_nothing_since(std::uint64_t mark,
                                                           const Claim& mine) const noexcept {
    return promised_ || ((!is_out(mark) || mark == mine.ticket) && state() == mark);
  }

  // The holder's swap. False if the lease has ended, and now and then when it has not.
  [[gnu::always_inline]] bool store(const Claim& mine, Word& word, std::uint64_t to) noexcept {
    // [link-swap], [head-swap] release; pair with [link-read], [head-read].
    if (WEIR_LIKELY(slot_ != 0)) return Sync::store_if(slot_, state_, mine.ticket, word, to);
    end_.storing.store(true, kRelaxed);
    Sync::light_fence();  // Pairs with the heavy fence in recall().
    const bool held = is_held_by(mine);
    if (held) word.store(to, kRelease);
    // [stored] release; pairs with [store-seen].
    end_.storing.store(false, kRelease);
    return held;
  }

  // A CAS, after ending any lease. `from` must have been read before this call: a lease that is
  // taken after the check here begins with a swap of its own, and so makes this one fail.
  [[gnu::always_inline]] bool swap(const Claim& mine, Word& word, std::uint64_t from,
                                   std::uint64_t to) noexcept {
    if (is_out(state())) [[unlikely]] {
      end(mine, Phase::kWantedByRival);
    }
    return compare_and_swap(word, from, to);
  }

  [[gnu::always_inline]] static bool swap_unleased(Claim& mine, Word& word, std::uint64_t from,
                                                   std::uint64_t to, std::uint16_t count) noexcept {
    mine.streak.length += count;
    return compare_and_swap(word, from, to);
  }

  // For calls that can use a lease, and so earn one. `to` is `count` positions further on.
  [[gnu::always_inline]] bool store_or_swap(Claim& mine, Word& word, std::uint64_t from,
                                            std::uint64_t to, std::uint16_t count) noexcept {
    const std::uint64_t seen = state();
    if (seen == mine.ticket) return store(mine, word, to);
    mine.streak.length += count;
    if (is_out(seen) || mine.streak.length >= Sync::kLeaseStreak) [[unlikely]] {
      return swap_and_apply(mine, word, from, to);
    }
    return compare_and_swap(word, from, to);
  }

  // True if a rival is waiting for it.
  bool give_back(const Claim& mine) noexcept {
    for (std::uint64_t seen = state(); is_same_lease(seen, mine.ticket); seen = state()) {
      if (mark_ended(seen)) return phase_of(seen) == Phase::kWantedByRival;
    }
    return false;
  }

  // Ends the lease that is out, whoever has it. True if this thread had, and a rival wanted it.
  bool end_for_use(const Claim& mine) noexcept { return end(mine, Phase::kWantedByRival); }

  // The same for a thread that will not use this end, so that the holder need not stand aside.
  void end_for_answer(const Claim& mine) noexcept { end(mine, Phase::kWantedForAnswer); }

  // On a declared side, for the thread whose turn it is. Whoever had the last turn is in no store.
  // `has_outsiders()` says whether threads of the other side can hold this lease.
  template <class HasOutsiders>
  void take_turn(const Claim& mine, HasOutsiders has_outsiders) noexcept {
    if (!promised_) return;
    const std::uint64_t seen = state();
    if (is_out(seen) && seen != mine.ticket && !has_outsiders()) mark_ended(seen);
  }

  // For a rival that has waited out a turn. A holder that sees this stops between two blocks, which
  // wastes no nodes and costs less than a recall. Relaxed: it is only a request.
  void ask_for_turn() noexcept {
    constexpr int kLooks = 4 * Sync::kLooksBeforeFence;
    const std::uint64_t lease = state();
    if (!is_out(lease)) return;
    asked_of_.store(lease, kRelaxed);
    for (int looks = kLooks; looks > 0 && state() == lease; --looks) Sync::spin(1);
  }
  [[nodiscard]] bool is_asked_of(const Claim& mine) const noexcept {
    return asked_of_.load(kRelaxed) == mine.ticket;
  }

  // For a reader that cannot keep up with the holder. It never waits for that thread.
  void end_chase() noexcept {
    if (slot_ != 0) recall(Phase::kWantedForAnswer, false);
  }

  // For an answer that a busy holder is about to make needless, such as "empty". Gives the holder
  // a moment to move its end on from `seen_at`. Ends the lease if it is slow to, or if this call
  // has `waited` before.
  [[gnu::noinline]] void catch_up(const Claim& mine, Position seen_at, bool& waited) noexcept {
    constexpr unsigned kBeats = 64;
    constexpr std::int64_t kBusyCalls = 8;
    constexpr std::int64_t kFlatOutCalls = 64;
    if (is_same_lease(state(), mine.ticket) || std::exchange(waited, true))
      return end_for_answer(mine);
    if (!is_out(state())) return;
    Sync::spin(kBeats);
    const std::int64_t moved = distance(seen_at, end_.place.load(kRelaxed));  // It is only watched.
    if (moved < kBusyCalls) recall(Phase::kWantedForAnswer, true);
    // Each meeting with a holder that calls flat out costs both some cache lines.
    if (moved >= kFlatOutCalls) Sync::spin(2 * kBeats);
  }

  // For a look at this end. If two of these agree, no store was hidden between them.
  [[nodiscard]] std::uint64_t reveal(const Claim& mine) noexcept {
    if (promised_) return 0;
    for (;;) {
      const std::uint64_t seen = state();
      if (!is_out(seen) || seen == mine.ticket) return seen;
      end(mine, Phase::kWantedForAnswer);
    }
  }

  // For good, if ending a lease could mean waiting for its holder.
  void withdraw_if_blocking() noexcept {
    if (slot_ != 0 || !promised_) return;
    if ((state() & kWithdrawn) == 0) state_.fetch_or(kWithdrawn, kRelaxed);
    recall(Phase::kWantedForAnswer, false);
  }

 private:
  // The word: [ number of the lease ][ withdrawn: 1 ][ Phase: 2 ]
  enum class Phase : std::uint8_t { kFree, kHeld, kWantedByRival, kWantedForAnswer };
  static constexpr std::uint64_t kPhaseMask = 3;
  static constexpr std::uint64_t kWithdrawn = 4;
  static constexpr std::uint64_t kNextLease = 8;

  static Phase phase_of(std::uint64_t state) noexcept {
    return static_cast<Phase>(state & kPhaseMask);
  }
  static std::uint64_t in_phase(std::uint64_t state, Phase phase) noexcept {
    return (state & ~kPhaseMask) | static_cast<std::uint64_t>(phase);
  }
  [[gnu::always_inline]] static bool is_out(std::uint64_t state) noexcept {
    return (state & kPhaseMask) != 0;
  }
  static bool is_same_lease(std::uint64_t a, std::uint64_t b) noexcept {
    return (a ^ b) < kNextLease;
  }

  // [lease-read] seq_cst; pairs with [lease-changed].
  [[nodiscard, gnu::always_inline]] std::uint64_t state() const noexcept {
    return state_.load(kSeqCst);
  }
  // [lease-changed] seq_cst; pairs with [lease-read], which then sees an ended lease's stores.
  bool change(std::uint64_t from, std::uint64_t to) noexcept {
    return state_.compare_exchange_strong(from, to, kSeqCst, kRelaxed);
  }
  bool mark_ended(std::uint64_t seen) noexcept {
    return change(seen, in_phase(seen, Phase::kFree) + kNextLease);
  }

  // [link-swap], [head-swap] seq_cst; pair with [link-read], [head-read] and [sleeper-seen].
  [[gnu::always_inline]] static bool compare_and_swap(Word& word, std::uint64_t from,
                                                      std::uint64_t to) noexcept {
    return word.compare_exchange_strong(from, to, kSeqCst, kRelaxed);
  }

  [[gnu::noinline]] bool swap_and_apply(Claim& mine, Word& word, std::uint64_t from,
                                        std::uint64_t to) noexcept {
    const std::uint64_t seen = state();
    const std::uint64_t ticket = in_phase(seen, Phase::kHeld);
    if (is_out(seen)) return swap(mine, word, from, to);
    if (!on_offer_ || (seen & kWithdrawn) != 0) {
      mine.streak = {};
    } else if (terms_.earns_lease(mine.streak, to, promised_) && change(seen, ticket)) {
      mine.ticket = ticket;
      // Only this swap shuts out the rivals that found no lease and have yet to try theirs.
      if (compare_and_swap(word, from, to)) return true;
      give_back(mine);
      return false;
    }
    return compare_and_swap(word, from, to);
  }

  [[gnu::noinline]] bool end(const Claim& mine, Phase why) noexcept {
    if (is_same_lease(state(), mine.ticket)) return give_back(mine);
    recall(why, false);
    return false;
  }

  // Any number of threads may do this at once, and each can finish it alone.
  void recall(Phase why, bool holder_is_slow) noexcept {
    const std::uint64_t lease = state();
    if (!is_out(lease)) return;
    const auto goes_on = [this, lease](std::uint64_t& seen) {
      return is_same_lease(seen = state(), lease);
    };
    std::uint64_t seen = lease;
    bool first = false;
    while (goes_on(seen) && phase_of(seen) == Phase::kHeld)
      first = change(seen, in_phase(seen, why));
    for (int looks = Sync::kLooksBeforeFence; looks > 0 && goes_on(seen); --looks) Sync::spin(1);
    const bool forced = goes_on(seen);
    if (forced) {
      Sync::heavy_fence();
      // [store-seen] acquire; pairs with [stored].
      while (slot_ == 0 && end_.storing.load(kAcquire)) Sync::nap();
      while (goes_on(seen)) mark_ended(seen);
    }
    if (!first) return;
    const Position position = end_.place.load(kRelaxed);
    if (forced || holder_is_slow) terms_.note_loss(position);
    if (why == Phase::kWantedForAnswer) terms_.leave_a_gap(position);
  }

  Word state_{0};
  const RestartSlot slot_;
  End<Sync>& end_;
  const bool promised_;
  const bool on_offer_;
  LeaseTerms<Sync> terms_;
  Word asked_of_{0};
};

}  // namespace weir::internal
