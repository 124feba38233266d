// A spell under a FlowQueue's mutex. The messages that it loses reach the sink, and are destroyed,
// only once the mutex is free.
#pragma once

#include "weir/internal/core/visit.h"

namespace weir::internal {

template <class HubType>
class FlowSection {
  using T = typename HubType::Value;

 public:
  WEIR_INLINE FlowSection(Visit<HubType>& of, DropReason reason) noexcept
      : visit(of), reason_(reason) {
    visit.hub.own.loans.mutex.lock();
  }
  FlowSection(const FlowSection&) = delete;
  FlowSection& operator=(const FlowSection&) = delete;
  WEIR_INLINE ~FlowSection() {
    // A sleeper looks at the count without the lock, so this needs its fence.
    const std::uint64_t word = visit.hub.attention.load_after_stores();
    visit.hub.own.loans.mutex.unlock();
    visit.hub.attention.note_traffic(word);
    // Before the sink, which may take long.
    if (arrived != 0) visit.hub.announce_arrival(word, arrived);
    if (has_evicted) visit.hub.announce_full();
    for (std::size_t i = 0; i < count_; ++i) {
      visit.lose(losses_[i].message, reason_);
      losses_[i].message.~T();
    }
  }

  // Then the caller ends this section, and decides afresh in another.
  WEIR_INLINE bool is_full() const noexcept { return count_ >= kMostLosses; }
  // One more fits even then.
  WEIR_INLINE void lose(T& message) noexcept {
    if (std::is_trivially_destructible_v<T> && !visit.hub.sink.exists()) return;
    ::new (static_cast<void*>(&losses_[count_++])) T(std::move(message));
  }

  Visit<HubType>& visit;
  std::size_t arrived = 0;
  bool has_evicted = false;

 private:
  static constexpr std::size_t kMostLosses = std::clamp<std::size_t>(2048 / sizeof(T), 1, 64);
  union Loss {
    Loss() noexcept {}
    ~Loss() {}
    T message;
  };

  const DropReason reason_;
  std::size_t count_ = 0;
  Loss losses_[kMostLosses + 1];
};

}  // namespace weir::internal
