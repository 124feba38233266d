// The one seam between the queues and the machine. The checks in tests/engine/checks put their own
// type here, so the code that they explore is the code that ships.
#pragma once

#include <sched.h>

#include <atomic>
#include <cassert>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/platform/cpu.h"
#include "weir/internal/platform/fork_repair.h"
#include "weir/internal/platform/heavy_fence.h"
#include "weir/internal/platform/kernel.h"
#include "weir/internal/platform/lock.h"
#include "weir/internal/platform/thread_key.h"

namespace weir::internal {

inline constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
inline constexpr std::memory_order kAcquire = std::memory_order_acquire;
inline constexpr std::memory_order kRelease = std::memory_order_release;
inline constexpr std::memory_order kSeqCst = std::memory_order_seq_cst;

struct NativeSync {
  template <class Value>
  using Atomic = std::atomic<Value>;
  static_assert(Atomic<std::uint64_t>::is_always_lock_free);
  using Mutex = Lock;
  using Repair = ForkRepair;
  using Thread = ThreadKey;

  // The checks make all of these tiny.
  static constexpr std::uint64_t kMostCells = 256;  // In a block.
  static constexpr std::uint64_t kMostLot = 2048;   // Messages that a lane may pay for ahead.
  static constexpr std::uint64_t kLeastLot = 8;     // And the pushes that earn it a lot.
  static constexpr std::uint64_t kRunLength = 64;   // Pops from one lane or shard in a row.
  static constexpr unsigned kLanesInAGroup = 16;
  static constexpr std::uint64_t kLanesNeverParked = 4;
  static constexpr std::uint64_t kLooksPerSweep = 4096;  // At empty lanes.
  static constexpr std::uint64_t kCalmCalls = 256;       // With no sleeper, before real fences end.
  static constexpr int kLooksBeforeSleep = 128;          // A beat apart.
  static constexpr int kLooksAtAStall = 256;             // Before a stalled call is passed by.
  static constexpr Duration kCooling = std::chrono::milliseconds(10);

  WEIR_INLINE static std::uint64_t thread_pointer() noexcept { return internal::thread_pointer(); }
  WEIR_INLINE static bool is_on_thread(std::uint64_t pointer) noexcept {
    return internal::is_on_thread(pointer);
  }

  static void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
    if (alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) return ::operator new(bytes, std::nothrow);
    return ::operator new (bytes, std::align_val_t{alignment}, std::nothrow);
  }
  static void deallocate(void* memory, std::size_t alignment) noexcept {
    if (alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) return ::operator delete(memory);
    ::operator delete (memory, std::align_val_t{alignment});
  }

  // A light fence orders a store before a load only against a heavy fence on another thread.
  WEIR_INLINE static void light_fence() noexcept { std::atomic_signal_fence(kSeqCst); }
  WEIR_INLINE static void full_fence() noexcept { __sync_synchronize(); }
  static bool has_heavy_fence() noexcept { return HeavyFence::is_available(); }
  [[nodiscard]] static bool heavy_fence() noexcept { return HeavyFence::run(); }
  static bool has_fenced_since(TimePoint time) noexcept { return HeavyFence::has_run_since(time); }
  static bool is_turn_to_fence(TimePoint now) noexcept { return HeavyFence::is_sleepers_turn(now); }
  // In place of a heavy fence that was refused. A store is visible within microseconds, and a
  // thread that is switched out has had a fence.
  static void outwait_stores() noexcept { internal::nap(20'000); }

  WEIR_INLINE static bool has_any(const std::atomic<std::uint64_t>& word,
                                  std::uint64_t bits) noexcept {
    return internal::has_any(word, bits);
  }
  WEIR_INLINE static void add_alone(std::atomic<std::uint64_t>& word, std::uint64_t amount,
                                    std::memory_order order) noexcept {
    internal::add_alone(word, amount, order);
  }
  WEIR_INLINE static bool swap_two(std::atomic<std::uint64_t>* words, std::uint64_t& first,
                                   std::uint64_t& second, std::uint64_t new_first,
                                   std::uint64_t new_second) noexcept {
    return internal::swap_two(words, first, second, new_first, new_second);
  }

  // Acquire loads of `count` marks, eight at a time where the sanitizer need not see each.
  static bool are_all(const std::atomic<std::uint8_t>* marks, std::size_t count,
                      std::uint8_t value) noexcept {
    using Eight [[gnu::may_alias]] = std::uint64_t;
    std::uint64_t differ = 0;
    for (; count > 0 && (WEIR_TSAN || reinterpret_cast<std::uintptr_t>(marks) % 8 != 0); --count)
      differ |= marks++->load(kAcquire) ^ value;
#pragma GCC unroll 4
    for (; count >= 8; count -= 8, marks += 8) {
      differ |= __atomic_load_n(reinterpret_cast<const Eight*>(marks), __ATOMIC_ACQUIRE) ^
                (value * std::uint64_t{0x0101010101010101});
    }
    for (; count > 0; --count) differ |= marks++->load(kAcquire) ^ value;
    return differ == 0;
  }

  // Shows the checks a write to plain memory that passes between threads.
  static void note_write(const void* /*address*/) noexcept {}

  static void spin(unsigned beats) noexcept { spin_for(beats); }
  static void yield() noexcept { sched_yield(); }
  static void nap() noexcept { internal::nap(50); }

  static TimePoint steady_now() noexcept { return std::chrono::steady_clock::now(); }
  static std::uint64_t quick_time() noexcept { return internal::quick_time(); }
  static void sleep_on(Atomic<std::uint32_t>& word, std::uint32_t seen, TimePoint until) noexcept {
    internal::sleep_on(word, seen, until);
  }
  static void wake_on(Atomic<std::uint32_t>& word, int sleepers) noexcept {
    internal::wake_on(word, sleepers);
  }
};

template <class Sync, class Value>
using Atomic = typename Sync::template Atomic<Value>;

// Raises a high-water mark, and returns it. Relaxed: it is only a statistic.
template <class Word>
WEIR_INLINE std::uint64_t raise_to(Word& mark, std::uint64_t value) noexcept {
  std::uint64_t seen = mark.load(kRelaxed);
  while (seen < value && !mark.compare_exchange_strong(seen, value, kRelaxed, kRelaxed)) {
  }
  return seen < value ? value : seen;
}

// Null if there is no memory.
template <class Object, class Sync, class... Arguments>
Object* create(Arguments&&... arguments) noexcept {
  void* const memory = Sync::allocate(sizeof(Object), alignof(Object));
  return memory != nullptr ? ::new (memory) Object(std::forward<Arguments>(arguments)...) : nullptr;
}

template <class Sync, class Object>
void destroy(Object* object) noexcept {
  if (object == nullptr) return;
  object->~Object();
  Sync::deallocate(object, alignof(Object));
}

}  // namespace weir::internal
