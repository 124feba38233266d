// The one seam between the queues and the machine. The checks in tests/engine/checks put their own
// type here, so the code that they explore is the code that ships.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <thread>
#include <utility>

#include "weir/clock.h"
#include "weir/internal/platform/cpu.h"
#include "weir/internal/platform/kernel.h"
#include "weir/internal/platform/lock.h"
#include "weir/internal/platform/thread_id.h"

namespace weir::internal {

inline constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
inline constexpr std::memory_order kAcquire = std::memory_order_acquire;
inline constexpr std::memory_order kRelease = std::memory_order_release;
inline constexpr std::memory_order kSeqCst = std::memory_order_seq_cst;

struct NativeSync {
  template <class Value>
  using Atomic = std::atomic<Value>;
  using Mutex = ProcessLock;
  static_assert(Atomic<std::uint64_t>::is_always_lock_free);

  // Tests start these just short of their wrap-around, and make blocks and lots tiny.
  static constexpr std::uint64_t kFirstPosition = 0;
  static constexpr std::uint64_t kFirstByteTotal = 0;
  static constexpr std::uint32_t kMaxBlockNodes = 64;
  static constexpr std::uint64_t kMaxLotMessages = 128;

  // How often a waiting call looks again, a beat apart, before it sleeps.
  static constexpr int kLooksBeforeSleep = 128;
  // How many naps shrink() spends on calls in progress before it gives up.
  static constexpr int kPatienceNaps = 2000;

  static ThreadId thread_id() noexcept { return ThreadIds::current(); }
  static ThreadId assign_thread_id() noexcept { return ThreadIds::assign(); }
  static std::uint32_t thread_serial() noexcept { return ThreadIds::serial(); }
  static bool is_here(ThreadId id) noexcept { return ThreadIds::is_here(id); }
  static ProcessId process() noexcept { return ThreadIds::process(); }

  static void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
    return ::operator new (bytes, std::align_val_t{alignment}, std::nothrow);
  }
  static void deallocate(void* memory, std::size_t alignment) noexcept {
    ::operator delete (memory, std::align_val_t{alignment});
  }

  // A light fence orders a store before a load only against a heavy fence on another thread.
  [[gnu::always_inline]] static void light_fence() noexcept { std::atomic_signal_fence(kSeqCst); }
  [[nodiscard]] static bool heavy_fence() noexcept { return internal::heavy_fence(); }
  static bool has_heavy_fence() noexcept { return internal::has_heavy_fence(); }

  [[gnu::always_inline]] static void add_alone(Atomic<std::uint64_t>& word,
                                               std::uint64_t amount) noexcept {
    internal::add_alone(word, amount);
  }

  // Shows the checks a write to plain memory that passes between threads.
  static void note_write(const void* /*address*/) noexcept {}

  static void spin(unsigned beats) noexcept { spin_for(beats); }
  static void nap() noexcept { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

  static TimePoint steady_now() noexcept { return std::chrono::steady_clock::now(); }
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
std::uint64_t raise_to(Word& mark, std::uint64_t value) noexcept {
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
  std::destroy_at(object);
  Sync::deallocate(object, alignof(Object));
}

}  // namespace weir::internal
