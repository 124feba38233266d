// A memory budget that several queues share.
//
// A charge that would take the pool past its back-pressure level is refused. The pool then refuses
// everything until its use has fallen to the resume level.
//
// The level is never passed, with any number of threads, except by lease(). Progress: lock-free.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>

#include "weir/internal/accounts/account.h"
#include "weir/internal/checked.h"
#include "weir/internal/library.h"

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
template <class, class, class>
struct Hub;
}

// Bytes that are charged to a pool until the lease is destroyed. Keep one beside a payload that
// several queues share, and the pool counts that payload once.
class PoolLease {
 public:
  PoolLease() = default;
  PoolLease(PoolLease&& other) noexcept
      : account_(std::exchange(other.account_, nullptr)), bytes_(std::exchange(other.bytes_, 0)) {}
  PoolLease& operator=(PoolLease&& other) noexcept {
    PoolLease taken(std::move(other));
    std::swap(account_, taken.account_);
    std::swap(bytes_, taken.bytes_);
    return *this;
  }
  ~PoolLease() {
    if (account_ != nullptr) account_->refund({0, bytes_});
  }

  [[nodiscard]] std::uint64_t bytes() const noexcept { return bytes_; }

 private:
  friend class MemoryPool;
  using Account = internal::Account<internal::NativeSync>;

  PoolLease(Account& account, std::uint64_t bytes) noexcept : account_(&account), bytes_(bytes) {}

  Account* account_ = nullptr;
  std::uint64_t bytes_ = 0;
};

// It must outlive its queues and its leases.
class MemoryPool {
 public:
  // Throws std::invalid_argument, naming the option.
  explicit MemoryPool(const PoolOptions& options)
      : options_(checked(options)),
        account_({internal::kMostLevel.count, share(options_.back_pressure_level)},
                 share(*options_.resume_level), {internal::kMostLevel.count, quantum_bytes()}) {}

  [[nodiscard]] std::optional<PoolLease> try_lease(std::uint64_t bytes) noexcept {
    if (bytes <= kLargestBytes && account_.try_charge({0, bytes}))
      return PoolLease(account_, bytes);
    account_.note_shortage();
    account_.count_refusal();
    return std::nullopt;
  }

  // For memory that is already in use, and so cannot be refused.
  [[nodiscard]] PoolLease lease(std::uint64_t bytes) noexcept {
    bytes = std::min(bytes, kLargestBytes);
    // The first also ends a shortage that is over, which this charge would otherwise bring back.
    const bool is_charged = account_.try_charge({0, bytes}) ||
                            account_.try_charge_up_to({0, bytes}, internal::kMostLevel);
    return is_charged ? PoolLease(account_, bytes) : PoolLease();
  }

  [[nodiscard]] bool refusing() const noexcept { return account_.is_refusing(); }

  // With `resume_level` filled in.
  [[nodiscard]] const PoolOptions& options() const noexcept { return options_; }

  // The most by which `peak_bytes` can be low, once a second thread has used the pool.
  [[nodiscard]] std::uint64_t quantum_bytes() const noexcept {
    return std::min<std::uint64_t>(options_.capacity_bytes / 1024, 256 * 1024);
  }

  [[nodiscard]] PoolStats stats() const noexcept {
    return {.capacity_bytes = options_.capacity_bytes,
            .used_bytes = account_.used().bytes,
            .peak_bytes = account_.peak().bytes,
            .refusing = refusing(),
            .refusals = account_.refusals()};
  }

 private:
  template <class, class, class>
  friend struct internal::Hub;

  // Far beyond any memory, and small enough that sums of such amounts cannot overflow.
  static constexpr std::uint64_t kLargestBytes = std::uint64_t{1} << 56;

  static PoolOptions checked(PoolOptions options) {
    internal::checked_size("capacity_bytes", options.capacity_bytes);
    internal::checked_size("per_message_overhead", options.per_message_overhead);
    if (options.capacity_bytes == 0) {
      internal::fail_with<std::invalid_argument>("weir: a pool's capacity_bytes must be above 0");
    }
    if (!(options.back_pressure_level > 0 && options.back_pressure_level <= 1)) {
      internal::fail_with<std::invalid_argument>(
          "weir: back_pressure_level must be above 0 and at most 1");
    }
    options.resume_level = options.resume_level.value_or(0.9 * options.back_pressure_level);
    if (!(*options.resume_level >= 0 && *options.resume_level <= options.back_pressure_level)) {
      internal::fail_with<std::invalid_argument>(
          "weir: resume_level must be from 0 to back_pressure_level");
    }
    return options;
  }

  [[nodiscard]] std::uint64_t share(double fraction) const noexcept {
    const auto capacity = static_cast<double>(std::min(options_.capacity_bytes, kLargestBytes));
    return static_cast<std::uint64_t>(fraction * capacity);
  }

  const PoolOptions options_;
  PoolLease::Account account_;
};

}  // namespace weir
