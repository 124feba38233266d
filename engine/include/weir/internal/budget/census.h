// How a call that has to make room judges parts of a queue which it cannot read at one moment.
#pragma once

#include <cstdint>
#include <utility>

#include "weir/internal/budget/load.h"

namespace weir::internal {

// The count or the bytes.
using Measure = std::uint64_t Load::*;
constexpr Measure measure_of(Load lacking) noexcept {
  return lacking.count > 0 ? &Load::count : &Load::bytes;
}

// An eighth less.
constexpr std::uint64_t nearly(std::uint64_t amount) noexcept { return amount - amount / 8; }

// For a verdict that refuses a push. One look can be torn, if its thread is preempted midway.
template <class Look>
bool holds_twice(Look look) noexcept {
  if (!look()) return false;
  return look();
}

// Which lane or shard is the fullest.
template <class Part>
struct Census {
  // `count(census)` adds each part, and `lacking()` is the room that is still needed.
  //
  // A thread that is preempted here may count the parts after they were drained, and take a quiet
  // one for the fullest. So it asks for the shortage afterwards, and counts again if it has found
  // much less than `expected`, or than the last time.
  template <class Count, class Lacking>
  static Census take(Measure measure, Load expected, Count count, Lacking lacking) noexcept {
    for (;;) {
      Census census{measure};
      count(census);
      census.lacking = lacking();
      const std::uint64_t least = nearly(std::exchange(expected, census.all).*measure);
      if (census.lacking == Load{} || census.all.*measure >= least) return census;
    }
  }

  void add(Part& part, Load load) noexcept {
    all += load;
    if (load.count > 0 && (fullest == nullptr || load.*measure > most))
      fullest = &part, most = load.*measure;
  }

  Measure measure;
  Part* fullest = nullptr;  // Null if none holds a message.
  std::uint64_t most = 0;
  Load all{};
  Load lacking{};
};

}  // namespace weir::internal
