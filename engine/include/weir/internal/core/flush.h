// One call of flush(), on any type of queue.
//
// Each track, flow and disk numbers its messages in order. A message is pending from its push until
// it has been lost or its taker has finished with it. A flush notes how far the pending ones reach
// in each source, and then looks until none before that is left. So traffic does nothing for it.
#pragma once

#include <map>

#include "weir/internal/core/loans.h"
#include "weir/internal/waiting/presence.h"
#include "weir/internal/waiting/signal.h"
#include "weir/internal/waiting/wait.h"

namespace weir::internal {

template <class Sync>
class Flush {
 public:
  // The core has find_pending(is_sought), expire() and arrivals(). Throws std::bad_alloc.
  template <class CoreType>
  [[gnu::noinline]] bool run(CoreType& core, const Wait& given) {
    const typename Presence<Sync>::Stay stay(core.arrivals().waiting);
    const Wait wait = given.started<Sync>();
    const TimePoint began = Sync::steady_now();
    core.find_pending([this](Pending some) { return include(some.source, some.end), false; });
    bool is_done = ends_.empty();
    Signal<Sync> stopped;
    const auto look_and_sleep = [&] {
      for (int looks = 0; !is_done; ++looks) {
        typename Signal<Sync>::Sleeper sleeper(stopped);
        const bool is_last = wait.is_over<Sync>();
        core.expire();
        is_done = !core.find_pending([this](Pending some) { return includes(some); });
        if (is_done || is_last) return;
        const TimePoint now = Sync::steady_now();
        const Duration pause = std::min<Duration>((now - began) / 8, kLongestPause);
        looks < kQuickLooks ? Sync::spin(kBeatsApart)
                            : sleeper.sleep(std::min(now + pause, wait.deadline));
      }
    };
    wait.run(look_and_sleep, [&stopped] { stopped.wake_all(); });
    return is_done;
  }

  [[nodiscard]] bool includes(Pending some) const noexcept {
    const auto found = ends_.find(some.source);
    return found != ends_.end() && some.first < found->second;
  }
  // It needs memory only for a source that is new to it.
  void include(std::uint64_t source, std::uint64_t end) {
    std::uint64_t& known = ends_[source];
    known = std::max(known, end);
  }

  Flush* older = nullptr;
  Flush* newer = nullptr;

 private:
  static constexpr int kQuickLooks = 4;
  static constexpr unsigned kBeatsApart = 64;
  static constexpr std::chrono::milliseconds kLongestPause{10};

  // It is spelt by way of `Sync`, so that only a program that flushes compiles it.
  std::map<decltype(Sync::thread_pointer()), std::uint64_t> ends_;
};

}  // namespace weir::internal
