// Messages and bytes, as a load, a limit or a running total, and the same in shared memory.
#pragma once

#include "weir/internal/platform/sync.h"

namespace weir::internal {

// Totals wrap, so levels compare by their difference. Hot paths declare theirs without const, since
// GCC 12 keeps a const struct on the stack.
struct Level {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  WEIR_INLINE bool is_within(Level other) const noexcept {
    return static_cast<std::int64_t>((other.count - count) | (other.bytes - bytes)) >= 0;
  }
  // How far this is past `other`, and no less than nothing.
  WEIR_INLINE Level beyond(Level other) const noexcept {
    return {scalar(positive(count - other.count)), positive(bytes - other.bytes)};
  }
  WEIR_INLINE Level at_most(Level other) const noexcept { return *this - beyond(other); }
  WEIR_INLINE Level at_least(Level other) const noexcept { return other + beyond(other); }

  WEIR_INLINE Level operator+(Level other) const noexcept {
    return {scalar(count + other.count), bytes + other.bytes};
  }
  WEIR_INLINE Level operator-(Level other) const noexcept {
    return {scalar(count - other.count), bytes - other.bytes};
  }
  WEIR_INLINE Level operator/(std::uint64_t parts) const noexcept {
    return {scalar(count / parts), bytes / parts};
  }
  WEIR_INLINE Level& operator+=(Level other) noexcept { return *this = *this + other; }
  WEIR_INLINE Level& operator-=(Level other) noexcept { return *this = *this - other; }
  WEIR_INLINE bool operator==(const Level& other) const noexcept {
    return ((count ^ other.count) | (bytes ^ other.bytes)) == 0;
  }

 private:
  WEIR_INLINE static std::uint64_t positive(std::uint64_t difference) noexcept {
    return static_cast<std::int64_t>(difference) > 0 ? difference : 0;
  }
};

// No queue holds more, so no difference of two levels overflows.
inline constexpr Level kMostLevel{(std::uint64_t{1} << 60) - 1, (std::uint64_t{1} << 62) - 1};

// Memory is overcommitted, so a larger `reserve` would end the process and not throw.
inline constexpr std::uint64_t kMostReserved = std::uint64_t{1} << 28;

// Two words that one CAS changes. Those that hold no level use `count` as a tag.
template <class Sync>
class alignas(16) Pair {
 public:
  // [pair-read] seq_cst; pairs with [pair-written] and with swap(). The count is read first and
  // written last, so the bytes may be newer, and a swap() from such a mixture fails.
  WEIR_INLINE Level load() const noexcept {
    const std::uint64_t first = count();
    return {first, words_[1].load(kSeqCst)};
  }
  WEIR_INLINE std::uint64_t count() const noexcept { return words_[0].load(kSeqCst); }

  WEIR_INLINE bool swap(Level from, Level to) noexcept {
    return Sync::swap_two(words_, from.count, from.bytes, to.count, to.bytes);
  }
  // Both words at one moment. It takes the cache line from its writers.
  Level snapshot() noexcept {
    Level seen = load();
    Sync::swap_two(words_, seen.count, seen.bytes, seen.count, seen.bytes);
    return seen;
  }
  // For several writers. Returns the sum.
  [[gnu::noinline]] Level add(Level amount) noexcept {
    for (Level seen = load();; seen = load()) {
      if (swap(seen, seen + amount)) return seen + amount;
    }
  }
  // For a high-water mark, which is returned.
  WEIR_INLINE Level raise(Level to) noexcept {
    return {raise_to(words_[0], to.count), raise_to(words_[1], to.bytes)};
  }

  // These three are for a pair that has one writer at a time.

  WEIR_INLINE Level load_own() const noexcept {
    return {words_[0].load(kRelaxed), words_[1].load(kRelaxed)};
  }
  // [pair-written] release; pairs with [pair-read].
  WEIR_INLINE void store(Level to) noexcept {
    words_[1].store(to.bytes, kRelease);
    words_[0].store(to.count, kRelease);
  }
  WEIR_INLINE void add_alone(Level amount) noexcept {
    Sync::add_alone(words_[1], amount.bytes, kRelease);  // [pair-written]
    Sync::add_alone(words_[0], amount.count, kRelease);
  }

 private:
  Atomic<Sync, std::uint64_t> words_[2]{};
};

}  // namespace weir::internal
