// Cores with caches of their own, simulated on one thread through the queues' Sync seam.
#pragma once

#include <atomic>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "weir/internal/platform/sync.h"

namespace weir::bench::sharing {

inline constexpr unsigned kMaxCores = 128;

// A line changes hands when a core reads it after another has written it, or writes it while
// another holds it. The caches have no size, so no line is ever dropped.
class Caches {
 public:
  void read(const void* address) {
    Line& line = line_at(address);
    if (line.is_written && !line.holders[core]) ++transfers;
    line.holders.set(core);
  }
  void write(const void* address) {
    Line& line = line_at(address);
    if (line.holders.reset(core).any()) ++transfers;
    line.holders.reset().set(core);
    line.is_written = true;
  }

  unsigned core = 0;  // The one that is running.
  TimePoint now{};
  std::uint64_t transfers = 0;

 private:
  struct Line {
    std::bitset<kMaxCores> holders;
    bool is_written = false;
  };
  Line& line_at(const void* address) {
    return lines_[reinterpret_cast<std::uintptr_t>(address) / internal::kLineBytes];
  }

  std::unordered_map<std::uintptr_t, Line> lines_;
};

inline Caches caches;

// As large as the real one, so that the queues are laid out as they ship.
template <class Value>
class CountedAtomic {
  using Order = std::memory_order;

 public:
  CountedAtomic() = default;
  CountedAtomic(Value value) : word_(value) {}  // NOLINT(google-explicit-constructor)

  Value load(Order /*order*/) const { return caches.read(this), word_.load(); }
  void store(Value value, Order /*order*/) { owned().store(value); }
  Value exchange(Value value, Order /*order*/) { return owned().exchange(value); }
  Value fetch_add(Value value, Order /*order*/) { return owned().fetch_add(value); }
  Value fetch_sub(Value value, Order /*order*/) { return owned().fetch_sub(value); }
  Value fetch_or(Value value, Order /*order*/) { return owned().fetch_or(value); }
  bool compare_exchange_strong(Value& expected, Value value, Order /*order*/, Order /*failure*/) {
    return owned().compare_exchange_strong(expected, value);
  }

 private:
  std::atomic<Value>& owned() { return caches.write(this), word_; }

  std::atomic<Value> word_{};
};

struct CountingSync : internal::NativeSync {
  template <class Value>
  using Atomic = CountedAtomic<Value>;

  static internal::ThreadId thread_id() { return 8192 + sizeof(internal::ProcessId) * caches.core; }
  static internal::ThreadId assign_thread_id() { return thread_id(); }
  static std::uint32_t thread_serial() { return caches.core + 1; }
  static bool is_here(internal::ThreadId /*id*/) { return true; }
  static bool has_heavy_fence() { return true; }
  static TimePoint steady_now() { return caches.now; }

  // On lines of its own, so that the counts do not depend on the allocator.
  static void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    return NativeSync::allocate(bytes, internal::kIsolationBytes);
  }
  static void deallocate(void* memory, std::size_t /*alignment*/) {
    NativeSync::deallocate(memory, internal::kIsolationBytes);
  }

  static void add_alone(Atomic<std::uint64_t>& word, std::uint64_t amount) {
    word.fetch_add(amount, internal::kRelaxed);
  }
  static void wake_on(Atomic<std::uint32_t>& /*word*/, int /*sleepers*/) {}
};

}  // namespace weir::bench::sharing
