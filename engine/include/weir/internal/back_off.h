// What the loser of a race does before it tries again.
//
// Against a rival that calls without pause, taking turns is several times faster than sharing the
// cache lines call by call, so the loser stands aside for up to about 60 microseconds. It looks now
// and then, and comes back as soon as the rival is slow or gone. So it waits for no one.
#pragma once

#include <algorithm>
#include <cstdint>

#include "weir/internal/link.h"
#include "weir/internal/sync.h"

namespace weir::internal {

// `word` is the head or the tail hint. Relaxed: it is only watched. True after a whole pause.
// A thread that comes back has cold caches, so it would be the one to lose again. For a whole pause
// it therefore earns `free_losses`, within which the rival is likely to lose and take its own turn.
template <class Sync>
[[gnu::noinline]] bool back_off(const Atomic<Sync, std::uint64_t>& word,
                                std::uint32_t& free_losses) noexcept {
  if (free_losses > 0) {
    --free_losses;
    return false;
  }
  constexpr unsigned kFirstLookBeats = 20;
  constexpr unsigned kLongestLookBeats = 256;
  constexpr unsigned kMostBeats = 1800;
  // A look takes the cache line from the rival, which loses this long getting it back.
  constexpr unsigned kBeatsLostToLook = 12;
  constexpr unsigned kBeatsPerBusyCall = 6;
  constexpr unsigned kLossesPerPause = 5;
  Position before = word.load(kRelaxed);
  for (unsigned beats = kFirstLookBeats, spent = 0; spent < kMostBeats;
       spent += beats, beats = std::min(4 * beats, kLongestLookBeats)) {
    Sync::spin(beats);
    const Position now = word.load(kRelaxed);
    if (distance(before, now) < (beats - kBeatsLostToLook) / kBeatsPerBusyCall) {
      free_losses = kLossesPerPause;  // Against a slow rival, the next looks would be wasted too.
      return false;
    }
    before = now;
  }
  free_losses = kLossesPerPause;
  return true;
}

}  // namespace weir::internal
