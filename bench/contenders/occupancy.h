// The count of messages and bytes that stands in front of a peer to give it weir's limits.
//
// Promised: the limits are never exceeded, and from one thread they are exact.
// Not promised: that "full" is true. A message counts from before it is pushed until after it is
// popped, and for a moment even if it is then refused.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "bench/contenders/contender.h"

namespace weir::bench {

// No one way is fastest in every case, so each is a contender and weir is held to the best.
enum class Counting : std::uint8_t {
  // Producers add to one word. Each consumer stores what it took in a word of its own, which
  // producers read only when the queue looks full. A push costs one locked instruction, a pop none.
  kSplit,
  // The same, and a producer that meets another at the word stands back for a moment.
  kSplitWithBackOff,
  // The usual way: one word that both sides change.
  kOneWord,
};

// Messages in the upper bits and bytes in the lower, so that one addition changes both.
using Weight = std::uint64_t;
inline constexpr unsigned kWeightCountShift = 36;
inline constexpr Weight kWeightBytesMask = (Weight{1} << kWeightCountShift) - 1;

constexpr Weight weight_of(std::uint64_t bytes) noexcept {
  return (Weight{1} << kWeightCountShift) + bytes;
}

class Occupancy {
  struct alignas(kLineIsolation) Word {
    std::atomic<Weight> value = 0;
  };

 public:
  Occupancy(const Setup& setup, Counting counting)
      : taken_(setup.consumers),
        max_count_(setup.max_count.value_or(~Weight{0} >> (kWeightCountShift + 1))),
        max_bytes_(setup.max_bytes.value_or(kWeightBytesMask)),
        counting_(counting),
        // Consumers write the one word too, so there a plain store would lose their changes.
        lone_producer_(setup.spsc && counting != Counting::kOneWord) {}

  // One thread's view. It may be old; refresh() before believing that there is no room.
  class View {
   public:
    View(Occupancy& shared, bool pops)
        : shared_(shared),
          own_(pops ? &shared.taken_.at(shared.consumers_++).value : nullptr),
          max_count_(shared.max_count_),
          max_bytes_(shared.max_bytes_),
          counting_(shared.counting_),
          lone_producer_(shared.lone_producer_) {}

    [[nodiscard]] bool allows(Weight load) const noexcept {
      return (load >> kWeightCountShift) <= max_count_ && (load & kWeightBytesMask) <= max_bytes_;
    }
    [[nodiscard]] bool has_room(Weight extra) const noexcept {
      return allows(added_ - taken_ + extra);
    }

    // [taken] acquire; pairs with release(), so that `added_` includes all that was taken.
    void refresh() noexcept {
      Weight taken = 0;
      if (counting_ != Counting::kOneWord) {
        for (std::size_t i = 0; i < shared_.consumers_; ++i) {
          taken += shared_.taken_[i].value.load(std::memory_order_acquire);
        }
      }
      taken_ = taken;
      added_ = shared_.added_.value.load(std::memory_order_relaxed);
    }

    // Looks again only if the view says no.
    [[nodiscard]] bool finds_room(Weight extra) noexcept {
      if (has_room(extra)) return true;
      refresh();
      return has_room(extra);
    }

    // `change` may be negative, modulo 2^64. Relaxed: the peer publishes the message itself.
    void add(Weight change) noexcept {
      std::atomic<Weight>& word = shared_.added_.value;
      if (lone_producer_) {
        word.store(added_ += change, std::memory_order_relaxed);
        return;
      }
      const Weight before = word.fetch_add(change, std::memory_order_relaxed);
      overtaken_ = before != added_;
      added_ = before + change;
    }

    // A refusal on a queue that stays full writes nothing.
    [[nodiscard]] bool reserve(Weight weight) noexcept {
      if (!finds_room(weight)) return false;
      add(weight);
      if (finds_room(0)) return true;
      add(-weight);
      return false;
    }

    void release(Weight weight) noexcept {
      if (counting_ == Counting::kOneWord) {
        shared_.added_.value.fetch_sub(weight, std::memory_order_relaxed);
      } else {
        // [taken] release; pairs with refresh().
        own_->store(released_ += weight, std::memory_order_release);
      }
    }

    // Around a push: whether another producer came between the two, and this one should wait.
    void watch_for_rivals() noexcept {
      if (counting_ != Counting::kSplitWithBackOff) return;
      added_ = shared_.added_.value.load(std::memory_order_relaxed);
    }
    [[nodiscard]] bool should_back_off() const noexcept {
      return counting_ == Counting::kSplitWithBackOff && overtaken_;
    }

   private:
    Occupancy& shared_;
    std::atomic<Weight>* own_;
    Weight added_ = 0;
    Weight taken_ = 0;
    Weight released_ = 0;
    std::uint64_t max_count_;
    std::uint64_t max_bytes_;
    Counting counting_;
    bool lone_producer_;
    bool overtaken_ = false;
  };

 private:
  Word added_;
  std::vector<Word> taken_;
  std::size_t consumers_ = 0;
  std::uint64_t max_count_;
  std::uint64_t max_bytes_;
  Counting counting_;
  bool lone_producer_;
};

}  // namespace weir::bench
