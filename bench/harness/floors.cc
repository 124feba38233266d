#include "bench/harness/floors.h"

#include <atomic>
#include <cstdint>

#include "bench/harness/spin.h"
#include "bench/harness/team.h"

namespace weir::bench {
namespace {

struct alignas(kLineIsolation) LoneWord {
  std::atomic<std::uint64_t> value = 0;
};

// Waits for `turn` and hands over, until the window closes. Returns the turns taken within it.
std::uint64_t take_turns(LoneWord& word, std::uint64_t turn, const Window& window) {
  constexpr unsigned kTurnsPerReading = 32;
  constexpr unsigned kPollsPerReading = 4096;
  std::uint64_t counted = 0;
  while (true) {
    for (unsigned i = 0; i < kTurnsPerReading; ++i, turn += 2) {
      // Relaxed: the word is all that crosses. No spin hint, which would add its own delay.
      for (unsigned polls = 1; word.value.load(std::memory_order_relaxed) != turn; ++polls) {
        if (polls % kPollsPerReading == 0 && ticks() >= window.end) return counted;
      }
      word.value.store(turn + 1, std::memory_order_relaxed);
    }
    const Ticks now = ticks();
    if (now >= window.end) return counted;
    if (now >= window.begin) counted += kTurnsPerReading;
  }
}

}  // namespace

Sample time_uncontended_cas(std::chrono::nanoseconds duration) {
  LoneWord word;
  return time_loop(duration, [&word](std::uint64_t count) {
    std::uint64_t value = word.value;
    std::uint64_t swapped = 0;
    for (std::uint64_t i = 0; i < count; ++i, ++value) {
      std::uint64_t expected = value;
      swapped += word.value.compare_exchange_strong(expected, value + 1) ? 1U : 0U;
    }
    return swapped;
  });
}

Sample time_cache_line_crossing(const Placement& pair, std::chrono::nanoseconds duration) {
  LoneWord word;
  std::atomic<std::uint64_t> crossings = 0;
  const Window window = run_team(pair, duration, [&](std::size_t side, const Window& own) {
    crossings += take_turns(word, side, own);
  });
  return {.operations = crossings, .seconds = window.seconds(), .label = describe(pair)};
}

}  // namespace weir::bench
