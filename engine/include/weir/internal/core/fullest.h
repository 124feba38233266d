// Finds the lane or shard that should lose a message, when no quicker rule has named one.
#pragma once

#include "weir/internal/accounts/account.h"

namespace weir::internal {

template <class Part>
struct Fullest {
  // `head` is where its head stood when it was found to hold `held`.
  void add(Part& each, Level head_seen, Level held_there, Price price) noexcept {
    const std::uint64_t weighs = price.of(held_there).bytes;
    if (held_there.count != 0 && (part == nullptr || weighs > weight))
      *this = {&each, head_seen, held_there, weighs};
  }

  // No part, because things have changed and the caller should look again.
  static Fullest stale() noexcept { return {.weight = ~std::uint64_t{0}}; }
  [[nodiscard]] bool is_stale() const noexcept { return part == nullptr && weight != 0; }

  // A thread can be preempted in the middle of a census, while the queue is drained and flooded
  // anew, and so meet only a quiet part. So it takes another, and believes the second if it bears
  // out the first. The caller evicts only from the head that was seen.
  static Fullest find(FunctionRef<Fullest> census, IsShort is_short) noexcept {
    for (Fullest first = census(); is_short();) {
      const Fullest second = census();
      if (second.weight >= first.weight - first.weight / 2) return is_short() ? second : stale();
      first = second;
    }
    return stale();
  }

  Part* part = nullptr;
  Level head{};
  Level held{};
  std::uint64_t weight = 0;
};

}  // namespace weir::internal
