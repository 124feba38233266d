// A memory budget that several queues share.
//
// A charge that would take the pool past its back-pressure level is refused. The pool then refuses
// everything until its use has fallen to the resume level.
//
// Progress: lock-free, apart from the allocation in a thread's first call.
// From one thread the level is exact. With N threads, use can pass it by N times quantum_bytes(),
// plus one message or batch for each.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>

#include "weir/internal/pool_ledger.h"
#include "weir/internal/rules.h"
#include "weir/internal/sync.h"

namespace weir {

struct PoolOptions {
  std::uint64_t capacity_bytes = 0;
  // Both are fractions of the capacity. Unset, the resume level is nine tenths of the other.
  double back_pressure_level = 0.75;
  std::optional<double> resume_level{};
  // Charged for each queued message, beside its stated bytes.
  std::uint64_t per_message_overhead = 0;
};

struct PoolStats {
  std::uint64_t capacity_bytes = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t peak_bytes = 0;
  bool refusing = false;
  std::uint64_t refusals = 0;
};

namespace internal {
class PoolCharges;
}

// Bytes that are charged to a pool until the lease is destroyed. Keep one beside a payload that
// several queues share, and the pool counts that payload once.
class PoolLease {
 public:
  PoolLease() = default;
  PoolLease(PoolLease&& other) noexcept
      : ledger_(std::exchange(other.ledger_, nullptr)), bytes_(std::exchange(other.bytes_, 0)) {}
  PoolLease& operator=(PoolLease&& other) noexcept {
    PoolLease taken(std::move(other));
    std::swap(ledger_, taken.ledger_);
    std::swap(bytes_, taken.bytes_);
    return *this;
  }
  ~PoolLease() {
    if (ledger_ != nullptr) ledger_->credit(ledger_->account(), bytes_);
  }

  [[nodiscard]] std::uint64_t bytes() const noexcept { return bytes_; }

 private:
  friend class MemoryPool;
  using Ledger = internal::PoolLedger<internal::NativeSync>;

  PoolLease(Ledger& ledger, std::uint64_t bytes) noexcept : ledger_(&ledger), bytes_(bytes) {}

  Ledger* ledger_ = nullptr;
  std::uint64_t bytes_ = 0;
};

// It must outlive its queues and its leases.
class MemoryPool {
 public:
  // Throws std::invalid_argument, naming the option.
  explicit MemoryPool(const PoolOptions& options)
      : options_(checked(options)),
        ledger_(share(options_.back_pressure_level), share(*options_.resume_level),
                static_cast<std::int64_t>(quantum_bytes())) {}

  [[nodiscard]] std::optional<PoolLease> try_lease(std::uint64_t bytes) noexcept {
    if (!ledger_.try_charge(ledger_.account(), bytes)) return std::nullopt;
    return PoolLease(ledger_, bytes);
  }

  // For memory that is already in use, and so cannot be refused.
  [[nodiscard]] PoolLease lease(std::uint64_t bytes) noexcept {
    bytes = std::min(bytes, kLargestBytes);
    ledger_.charge(ledger_.account(), bytes);
    return {ledger_, bytes};
  }

  [[nodiscard]] bool refusing() const noexcept { return ledger_.refusing(); }

  // With `resume_level` filled in.
  [[nodiscard]] const PoolOptions& options() const noexcept { return options_; }

  // The most that one thread charges or credits before the others see it.
  [[nodiscard]] std::uint64_t quantum_bytes() const noexcept {
    return std::min<std::uint64_t>(options_.capacity_bytes / 1024, 256 * 1024);
  }

  [[nodiscard]] PoolStats stats() const noexcept {
    return {.capacity_bytes = options_.capacity_bytes,
            .used_bytes = static_cast<std::uint64_t>(ledger_.used()),
            .peak_bytes = static_cast<std::uint64_t>(ledger_.peak()),
            .refusing = refusing(),
            .refusals = ledger_.refusals()};
  }

 private:
  friend internal::PoolCharges;

  // Far beyond any memory, and small enough that sums of such amounts cannot overflow.
  static constexpr std::uint64_t kLargestBytes = std::uint64_t{1} << 56;

  static PoolOptions checked(PoolOptions options) {
    internal::Rules::checked("capacity_bytes", options.capacity_bytes);
    internal::Rules::checked("per_message_overhead", options.per_message_overhead);
    if (options.capacity_bytes == 0) {
      throw std::invalid_argument("weir: a pool's capacity_bytes must be above 0");
    }
    if (!(options.back_pressure_level > 0 && options.back_pressure_level <= 1)) {
      throw std::invalid_argument("weir: back_pressure_level must be above 0 and at most 1");
    }
    options.resume_level = options.resume_level.value_or(0.9 * options.back_pressure_level);
    if (!(*options.resume_level >= 0 && *options.resume_level <= options.back_pressure_level)) {
      throw std::invalid_argument("weir: resume_level must be from 0 to back_pressure_level");
    }
    return options;
  }

  [[nodiscard]] std::int64_t share(double fraction) const noexcept {
    const auto capacity = static_cast<double>(std::min(options_.capacity_bytes, kLargestBytes));
    return static_cast<std::int64_t>(fraction * capacity);
  }

  const PoolOptions options_;
  PoolLease::Ledger ledger_;
};

}  // namespace weir
