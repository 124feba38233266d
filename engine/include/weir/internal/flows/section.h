// A spell under a FlowQueue's mutex. The messages that it loses reach the sink, and are destroyed,
// only once the mutex is free.
#pragma once

#include "weir/internal/core/visit.h"

namespace weir::internal {

template <class HubType>
class FlowSection {
  using T = typename HubType::Value;

 public:
  // A call with no visit gets one only if it has anything to do after the mutex.
  WEIR_INLINE FlowSection(HubType& hub, Visit<HubType>* visit, DropReason reason) noexcept
      : hub_(hub), visit_(visit), reason_(reason) {
    hub.own.mutex.lock();
  }
  FlowSection(const FlowSection&) = delete;
  FlowSection& operator=(const FlowSection&) = delete;
  WEIR_INLINE ~FlowSection() {
    HubType::Sync::light_fence();  // Pairs with that of a sleeper, which reads the count unlocked.
    if (WEIR_LIKELY(count_ == 0 && !hub_.attention.has(kFenced | kHolds | kWatched) &&
                    !(has_evicted && hub_.own.arrivals.lingering.is_anyone_here()))) {
      hub_.own.mutex.unlock();
    } else {
      visit_ != nullptr ? finish(*visit_) : visit_and_finish();
    }
  }

  // Then the caller ends this section, and decides afresh in another.
  WEIR_INLINE bool is_full() const noexcept { return count_ >= kMostLosses; }
  // One more fits even then.
  WEIR_INLINE void lose(T& message) noexcept {
    if (std::is_trivially_destructible_v<T> && !hub_.sink.exists()) return;
    ::new (static_cast<void*>(&losses_[count_++])) T(std::move(message));
  }

  std::size_t arrived = 0;
  bool has_evicted = false;

 private:
  static constexpr std::size_t kMostLosses = std::clamp<std::size_t>(2048 / sizeof(T), 1, 64);
  union Loss {
    Loss() noexcept {}
    ~Loss() {}
    T message;
  };

  [[gnu::noinline]] void visit_and_finish() noexcept {
    Visit<HubType> visit(hub_, Side::kProducer, Visit<HubType>::IfPaused::kGoOn);
    finish(visit);
  }
  [[gnu::noinline]] void finish(Visit<HubType>& visit) noexcept {
    const std::uint64_t word = hub_.attention.load_after_stores();
    hub_.own.mutex.unlock();
    hub_.attention.note_traffic(word);
    // Before the sink, which may take long.
    if (arrived != 0) hub_.announce_arrival(word, arrived);
    if (has_evicted) hub_.announce_full();
    for (std::size_t i = 0; i < count_; ++i) {
      visit.lose(losses_[i].message, reason_);
      losses_[i].message.~T();
    }
  }

  HubType& hub_;
  Visit<HubType>* const visit_;
  const DropReason reason_;
  std::size_t count_ = 0;
  Loss losses_[kMostLosses + 1];
};

}  // namespace weir::internal
