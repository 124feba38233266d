// The one seam between the queue and the machine. The checks in tests/engine/checks put their own
// type here, so the code that they explore is the code that ships.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>
#include <thread>

#include "weir/clock.h"
#include "weir/internal/platform.h"
#include "weir/internal/restart.h"
#include "weir/internal/thread_id.h"

namespace weir::internal {

inline constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
inline constexpr std::memory_order kAcquire = std::memory_order_acquire;
inline constexpr std::memory_order kRelease = std::memory_order_release;
inline constexpr std::memory_order kSeqCst = std::memory_order_seq_cst;

struct NativeSync {
  template <class Value>
  using Atomic = std::atomic<Value>;
  using Mutex = std::mutex;
  static_assert(Atomic<std::uint64_t>::is_always_lock_free);

  // Tests start these just short of their wrap-around, and make chunks and blocks tiny.
  static constexpr std::uint64_t kFirstPosition = 0;
  static constexpr std::uint64_t kFirstByteTotal = 0;
  static constexpr std::uint32_t kSecondChunkNodes = 64;
  static constexpr std::uint32_t kMaxBlockNodes = 128;

  // How often a waiting call tries again before it sleeps.
  static constexpr int kTriesBeforeSleep = 4;
  // How often stats() finds an eviction in progress before it walks the queue.
  static constexpr int kLooksBeforeWalk = 16;
  // How many naps shrink() spends on calls in progress before it gives up.
  static constexpr int kPatienceNaps = 2000;
  // How many messages in a row earn a lease, and how many pass at least after one has been lost.
  static constexpr std::uint32_t kLeaseStreak = 64;
  static constexpr std::uint32_t kShortestLeaseBan = 2048;
  // How often a thread looks for a lease to be given back, a beat apart, before it takes it.
  static constexpr int kLooksBeforeFence = 32;

  static ThreadId thread_id() noexcept { return ThreadIds::current(); }
  static ThreadId assign_thread_id() noexcept { return ThreadIds::assign(); }

  static void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
    return ::operator new (bytes, std::align_val_t{alignment}, std::nothrow);
  }
  static void deallocate(void* memory, std::size_t alignment) noexcept {
    ::operator delete (memory, std::align_val_t{alignment});
  }

  // A light fence orders a store before a load only against a heavy fence on another thread.
  [[gnu::always_inline]] static void light_fence() noexcept { std::atomic_signal_fence(kSeqCst); }
  static void heavy_fence() noexcept { internal::heavy_fence(); }
  static bool has_heavy_fence() noexcept { return internal::has_heavy_fence(); }

  [[gnu::always_inline]] static void add_alone(Atomic<std::uint64_t>& word,
                                               std::uint64_t amount) noexcept {
    internal::add_alone(word, amount);
  }

  static RestartSlot restart_slot() noexcept { return internal::restart_slot(); }
  [[gnu::always_inline]] static bool store_if(RestartSlot slot, const Atomic<std::uint64_t>& guard,
                                              std::uint64_t expected, Atomic<std::uint64_t>& word,
                                              std::uint64_t value) noexcept {
    return internal::store_if(slot, guard, expected, word, value);
  }

  // Shows the checks a write to plain memory that passes between threads.
  static void note_write(const void* /*address*/) noexcept {}

  static void spin(unsigned beats) noexcept { spin_for(beats); }
  static void nap() noexcept { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

  static TimePoint steady_now() noexcept { return std::chrono::steady_clock::now(); }
  static void sleep_on(Atomic<std::uint32_t>& word, std::uint32_t seen, TimePoint until) noexcept {
    internal::sleep_on(word, seen, until);
  }
  static void wake_all_on(Atomic<std::uint32_t>& word) noexcept { internal::wake_all_on(word); }
};

template <class Sync, class Value>
using Atomic = typename Sync::template Atomic<Value>;

}  // namespace weir::internal
