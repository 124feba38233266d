// The one seam between the queues and the machine. The checks in tests/engine/checks put their own
// type here, so the code that they explore is the code that ships.
#pragma once

#include <cassert>
#include <new>
#include <utility>

#include "weir/internal/library.h"
#include "weir/internal/platform/failure.h"
#include "weir/internal/platform/fork_repair.h"
#include "weir/internal/platform/thread_key.h"

namespace weir::internal {

struct NativeSync : Cpu, Kernel {
  template <class Value>
  using Atomic = NativeAtomic<Value>;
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

  static void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
    if (alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) return ::operator new(bytes, std::nothrow);
    return ::operator new (bytes, std::align_val_t{alignment}, std::nothrow);
  }
  static void deallocate(void* memory, std::size_t alignment) noexcept {
    if (alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) return ::operator delete(memory);
    ::operator delete (memory, std::align_val_t{alignment});
  }

  // Shows the checks a write to plain memory that passes between threads.
  static void note_write(const void* /*address*/) noexcept {}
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
WEIR_INLINE Object* create(Arguments&&... arguments) noexcept {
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
