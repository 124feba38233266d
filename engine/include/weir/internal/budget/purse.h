// A holder of credit in one word, which any thread may spend from, add to or empty with one CAS.
#pragma once

#include <cstdint>

#include "weir/internal/budget/shared_budget.h"

namespace weir::internal {

template <class Sync>
class Purse {
 public:
  using Shared = SharedBudget<Sync>;

  // Relaxed: the credit is already counted as out, and guards no memory.
  [[gnu::always_inline]] bool spend(Load cost) noexcept {
    std::uint64_t seen = word_.load(kRelaxed);
    while (seen != 0 && cost.is_within(unpack(seen))) {
      if (word_.compare_exchange_strong(seen, seen - pack(cost), kRelaxed, kRelaxed)) return true;
    }
    return false;
  }

  // Keeps the credit of messages that have left, or frees it if there is much here or little there.
  [[gnu::always_inline]] void refund(Shared& shared, Load credit) noexcept {
    // Relaxed: a purse is open only while no one sleeps for credit, or else a sleeper's own charge
    // empties it after this.
    std::uint64_t seen = word_.load(kRelaxed);
    if (WEIR_UNLIKELY(
            (seen & (kOpen | kFull)) != kOpen || !credit.is_within(kMost) ||
            !word_.compare_exchange_strong(seen, seen + pack(credit), kRelaxed, kRelaxed))) {
      refund_afresh(shared, credit);
    }
  }

  // Takes a lot of at most `most`, for messages like one of `bytes`, if the budget has one to lend.
  void fill(Shared& shared, std::uint64_t bytes, Load most) noexcept {
    const Load lot = shared.admit_holder(bytes);
    if (lot.count != 0) open(shared, shared.lend(lot.at_most(most)));
  }

  void empty_into(Shared& shared) noexcept {
    // [purse-seen] seq_cst; with [purse-opened] and [credit], a purse that this misses is emptied
    // by the thread that opened it.
    std::uint64_t seen = word_.load(kSeqCst);
    while (seen != 0 && !word_.compare_exchange_strong(seen, 0, kRelaxed, kRelaxed)) {
    }
    if (seen != 0) shared.recall(unpack(seen));
  }

  [[nodiscard]] Load credit() const noexcept { return unpack(word_.load(kRelaxed)); }

 private:
  // [ open: 1 ][ count: 15 ][ bytes: 48 ], or 0.
  static constexpr int kByteBits = 48;
  static constexpr std::uint64_t kOpen = std::uint64_t{1} << 63;
  static constexpr Load kMost{2 * Sync::kMaxLotMessages, std::uint64_t{1} << (kByteBits - 2)};

  // Any of these bits means that it holds kMost or more.
  static constexpr std::uint64_t kFull =
      ~(kOpen | (kMost.count - 1) << kByteBits | (kMost.bytes - 1));

  static std::uint64_t pack(Load load) noexcept { return load.count << kByteBits | load.bytes; }
  static Load unpack(std::uint64_t word) noexcept {
    return {(word & ~kOpen) >> kByteBits, word & ((std::uint64_t{1} << kByteBits) - 1)};
  }

  [[gnu::noinline]] void refund_afresh(Shared& shared, Load credit) noexcept {
    empty_into(shared);
    const bool keeps = credit.is_within(kMost) && shared.admit_holder(credit.bytes).count != 0;
    keeps ? open(shared, credit) : shared.give(credit);
  }

  void open(Shared& shared, Load credit) noexcept {
    std::uint64_t shut = 0;
    // [purse-opened] seq_cst; pairs with [purse-seen].
    if (!word_.compare_exchange_strong(shut, kOpen | pack(credit), kSeqCst, kRelaxed)) {
      shared.recall(credit);
    } else if (!shared.may_keep()) {
      empty_into(shared);
    }
  }

  Atomic<Sync, std::uint64_t> word_{0};
};

}  // namespace weir::internal
