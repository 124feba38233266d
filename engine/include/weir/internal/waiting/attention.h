// The one word that a first try asks. Everything rare shows here, and sends calls down the general
// path. It also chooses between the two kinds of fence.
//
// A call stores what it has done, and then loads this word, with only a light fence between. The
// rare side changes this word, makes a heavy fence, and then loads. So one of them sees the other.
// While the word says kFenced, calls make real fences, and once it is kSettled no heavy one is
// needed.
#pragma once

#include <cstdint>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

inline constexpr std::uint64_t kFenced = 1 << 0;     // Calls make real fences.
inline constexpr std::uint64_t kSettled = 1 << 1;    // And none that did not is still unseen.
inline constexpr std::uint64_t kPinned = 1 << 2;     // For good: there is no heavy fence.
inline constexpr std::uint64_t kCharged = 1 << 3;    // Messages count in a pool or a total.
inline constexpr std::uint64_t kTtl = 1 << 4;        // Every message gets a deadline.
inline constexpr std::uint64_t kDeadlines = 1 << 5;  // Some message has had one.
inline constexpr std::uint64_t kShelved = 1 << 6;    // Messages have been given back.
inline constexpr std::uint64_t kWatched = 1 << 7;    // There is a ready_fd().
inline constexpr std::uint64_t kClosed = 1 << 8;
inline constexpr std::uint64_t kSealed = 1 << 9;   // And every push that missed that can be seen.
inline constexpr std::uint64_t kPaused = 1 << 10;  // shrink() wants the queue to itself.
inline constexpr std::uint64_t kRoomWatched = 1 << 11;  // There is a room_fd().

// Above the flags is a count of holds: threads that wait, and late cells. Above that is the
// edition, whose change voids every ceiling that a producer has remembered.
inline constexpr std::uint64_t kOneHold = 1 << 12;
inline constexpr std::uint64_t kOneEdition = std::uint64_t{1} << 31;
inline constexpr std::uint64_t kHolds = kOneEdition - kOneHold;

// The flags that come of a queue's options.
inline constexpr std::uint64_t kOptions = kCharged | kTtl;
inline constexpr std::uint64_t kStopsPushes = kOptions | kFenced | kClosed | kPaused | kHolds;
inline constexpr std::uint64_t kStopsPops = kFenced | kShelved | kPaused | kHolds;

// No word has this value, since kSettled never stands without kFenced.
inline constexpr std::uint64_t kNeverSeen = kSettled;

constexpr std::uint64_t edition_of(std::uint64_t word) noexcept { return word / kOneEdition; }

// The words that a producer's first tries expect to find.
struct Seen {
  // Once its general path has found `found`.
  static constexpr Seen after(std::uint64_t found) noexcept {
    return (found & kStopsPushes) == 0 ? Seen{found, found & ~kWatched} : Seen{};
  }

  std::uint64_t word = kNeverSeen;       // Under which they may go on.
  std::uint64_t unwatched = kNeverSeen;  // Under which they need tell no one.
};

template <class Sync>
class Attention {
 public:
  // A queue starts with real fences, so one that is never busy never makes a heavy one.
  explicit Attention(std::uint64_t flags) noexcept
      : word_(flags | kFenced | kSettled | (Sync::has_heavy_fence() ? 0 : kPinned)) {}

  // These two are relaxed: they are for a call that goes on only if nothing has changed.
  WEIR_INLINE std::uint64_t peek() const noexcept { return word_.load(kRelaxed); }
  WEIR_INLINE bool has(std::uint64_t bits) const noexcept { return Sync::has_any(word_, bits); }
  // [attended] seq_cst; pairs with [changed].
  WEIR_INLINE std::uint64_t load() const noexcept { return word_.load(kSeqCst); }

  // The frequent side's fence and load, for the general path.
  WEIR_INLINE std::uint64_t load_after_stores() const noexcept {
    Sync::light_fence();
    const std::uint64_t word = load();
    if (WEIR_LIKELY((word & kFenced) == 0)) return word;
    Sync::full_fence();
    return load();
  }

  // These return the word as they leave it, but for set(), which returns it as it was.
  // [changed] seq_cst; pairs with [attended].
  std::uint64_t set(std::uint64_t flags) noexcept { return word_.fetch_or(flags, kSeqCst); }
  std::uint64_t add(std::uint64_t amount) noexcept {
    return word_.fetch_add(amount, kSeqCst) + amount;
  }
  // The caller has set them, and no other thread clears them.
  void clear(std::uint64_t flags) noexcept { add(0 - flags); }

  std::uint64_t hold() noexcept {
    calm_calls_.store(0, kRelaxed);
    return add(kOneHold);
  }

  // The rare side's fence, after a change that found or left `word`.
  WEIR_COLD void fence_everyone(std::uint64_t word) noexcept {
    if ((word & kSettled) == 0 && ((word & kPinned) != 0 || !Sync::heavy_fence())) {
      set(kFenced | kPinned);
      Sync::outwait_stores();
      set(kSettled);
    }
    Sync::full_fence();
  }

  // For each call that moves a message. Enough of them with no sleeper end the real fences.
  WEIR_INLINE void note_traffic(std::uint64_t word) noexcept {
    if ((word & (kFenced | kPinned | kHolds)) != kFenced) return;
    // Relaxed: it is only a hint.
    const std::uint64_t calls = calm_calls_.load(kRelaxed) + 1;
    calm_calls_.store(calls, kRelaxed);
    if (calls < Sync::kCalmCalls) return;
    word_.compare_exchange_strong(word, word & ~(kFenced | kSettled), kSeqCst, kRelaxed);
  }

  void repair_after_fork() noexcept {
    const std::uint64_t word = peek();
    const std::uint64_t sealed = (word & kClosed) != 0 ? kSealed : 0;
    word_.store(((word & ~(kHolds | kPaused)) | sealed) + kOneEdition, kRelaxed);
  }

 private:
  Atomic<Sync, std::uint64_t> word_;
  Atomic<Sync, std::uint64_t> calm_calls_{0};
};

}  // namespace weir::internal
