// The part of std::atomic that the queues use. The standard one is several layers of templates for
// each type, which are slow to compile.
#pragma once

#if __cplusplus < 202002L
#error "weir needs C++20: compile with -std=c++20 or later"
#endif

#include <atomic>

namespace weir::internal {

inline constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
inline constexpr std::memory_order kAcquire = std::memory_order_acquire;
inline constexpr std::memory_order kRelease = std::memory_order_release;
inline constexpr std::memory_order kSeqCst = std::memory_order_seq_cst;

// For integers and pointers.
template <class Value>
class NativeAtomic {
  using Order = std::memory_order;

 public:
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr NativeAtomic(Value first = {}) noexcept : value_(first) {}
  NativeAtomic(const NativeAtomic&) = delete;

  [[gnu::always_inline]] Value load(Order order) const noexcept {
    return __atomic_load_n(&value_, static_cast<int>(order));
  }
  [[gnu::always_inline]] void store(Value to, Order order) noexcept {
    __atomic_store_n(&value_, to, static_cast<int>(order));
  }
  [[gnu::always_inline]] Value exchange(Value to, Order order) noexcept {
    return __atomic_exchange_n(&value_, to, static_cast<int>(order));
  }
  [[gnu::always_inline]] bool compare_exchange_strong(Value& seen, Value to, Order order,
                                                      Order if_not) noexcept {
    return __atomic_compare_exchange_n(&value_, &seen, to, false, static_cast<int>(order),
                                       static_cast<int>(if_not));
  }
  [[gnu::always_inline]] Value fetch_add(Value amount, Order order) noexcept {
    return __atomic_fetch_add(&value_, amount, static_cast<int>(order));
  }
  [[gnu::always_inline]] Value fetch_sub(Value amount, Order order) noexcept {
    return __atomic_fetch_sub(&value_, amount, static_cast<int>(order));
  }
  [[gnu::always_inline]] Value fetch_or(Value bits, Order order) noexcept {
    return __atomic_fetch_or(&value_, bits, static_cast<int>(order));
  }

 private:
  friend struct Cpu;  // For its assembly.
  Value value_;
};

}  // namespace weir::internal
