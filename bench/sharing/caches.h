// Cores with caches of their own, simulated on one thread through the queues' Sync seam.
#pragma once

#include <algorithm>
#include <array>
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

  Value load(Order order) const { return caches.read(this), word_.load(order); }
  void store(Value value, Order order) { owned().store(value, order); }
  Value exchange(Value value, Order order) { return owned().exchange(value, order); }
  Value fetch_add(Value value, Order order) { return owned().fetch_add(value, order); }
  Value fetch_sub(Value value, Order order) { return owned().fetch_sub(value, order); }
  Value fetch_or(Value value, Order order) { return owned().fetch_or(value, order); }
  bool compare_exchange_strong(Value& expected, Value value, Order order, Order failure) {
    return owned().compare_exchange_strong(expected, value, order, failure);
  }

  internal::NativeAtomic<Value>& owned() { return caches.write(this), word_; }

 private:
  internal::NativeAtomic<Value> word_{};
};

// Each core runs one thread, which never exits.
class CoreKey {
 public:
  static internal::Memo& memo(int which) {
    return memos_[caches.core][static_cast<std::size_t>(which)];
  }
  static std::uint64_t new_name(std::uintptr_t /*address*/) { return ++queues_ << 32; }
  static std::uint64_t cached() { return kFirstKey + caches.core; }
  static std::uint64_t renew() { return cached(); }
  static bool share_a_pointer(std::uint64_t key, std::uint64_t other) { return key == other; }
  static bool has_exited(std::uint64_t /*key*/) { return false; }

 private:
  static constexpr std::uint64_t kFirstKey = 8192;
  static inline std::uint64_t queues_ = 0;
  static inline std::array<std::array<internal::Memo, 2>, kMaxCores> memos_;
};

struct CountingSync : internal::NativeSync {
  template <class Value>
  using Atomic = CountedAtomic<Value>;

  using Thread = CoreKey;

  static std::uint64_t thread_pointer() { return CoreKey::cached(); }
  static bool is_on_thread(std::uint64_t pointer) { return pointer == thread_pointer(); }
  static bool has_heavy_fence() { return true; }
  static bool heavy_fence() { return true; }
  static void spin(unsigned /*beats*/) {}
  static std::uint64_t quick_time() {
    return static_cast<std::uint64_t>(caches.now.time_since_epoch().count());
  }
  static TimePoint steady_now() { return caches.now; }

  // On lines of its own, so that the counts do not depend on the allocator.
  static void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    return NativeSync::allocate(bytes, internal::kIsolationBytes);
  }
  static void deallocate(void* memory, std::size_t /*alignment*/) {
    NativeSync::deallocate(memory, internal::kIsolationBytes);
  }

  static bool has_any(const Atomic<std::uint64_t>& word, std::uint64_t bits) {
    return (word.load(internal::kRelaxed) & bits) != 0;
  }
  static void add_alone(Atomic<std::uint64_t>& word, std::uint64_t amount,
                        std::memory_order order) {
    word.fetch_add(amount, order);
  }
  // Even one that fails takes the line.
  static bool swap_two(Atomic<std::uint64_t>* words, std::uint64_t& first, std::uint64_t& second,
                       std::uint64_t new_first, std::uint64_t new_second) {
    return NativeSync::swap_two(&words->owned(), first, second, new_first, new_second);
  }
  static bool are_all(const Atomic<std::uint8_t>* marks, std::size_t count, std::uint8_t value) {
    return std::all_of(marks, marks + count, [value](const auto& mark) {
      return mark.load(internal::kAcquire) == value;
    });
  }
  static void sleep_on(Atomic<std::uint32_t>& /*word*/, std::uint32_t /*seen*/,
                       TimePoint /*until*/) {}
  static void wake_on(Atomic<std::uint32_t>& /*word*/, int /*sleepers*/) {}
};

}  // namespace weir::bench::sharing
