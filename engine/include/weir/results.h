// What calls on a queue answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "weir/clock.h"
#include "weir/internal/library.h"

namespace weir {

// Where several refusals apply, the first listed is the answer.
enum class PushStatus : std::uint8_t {
  kAccepted,
  kClosed,
  kTooLarge,  // It could never fit: more bytes than max_bytes, or a max_count of 0.
  kCountLimit,
  kByteLimit,
  kTimedOut,
  kBackPressure,  // The memory pool is refusing.
  kNoMemory,      // An allocation failed.
  kDiskLimit,     // Spill only: its disk limit is reached.
  kDiskError,     // Spill only: the disk is full, or a write failed.
  kStopped,       // A waiting push was asked to stop.
};
inline constexpr std::size_t kPushStatusCount = 11;

enum class PopStatus : std::uint8_t { kDelivered, kTimedOut, kClosed, kStopped };

enum class DropReason : std::uint8_t { kEvicted, kRefused, kExpired };

// Receives each discarded message once, on any thread that calls the queue, possibly on several
// at a time. It may push, and must not throw.
template <class T>
using Sink = std::function<void(T&&, DropReason)>;

struct PushResult {
  PushStatus status = PushStatus::kAccepted;

  [[nodiscard]] constexpr bool accepted() const noexcept { return status == PushStatus::kAccepted; }
};

// The first `count` messages were accepted. `status` is the answer to the next one, or kAccepted
// if there is none; those after it were not offered.
struct BatchResult {
  std::size_t count = 0;
  PushStatus status = PushStatus::kAccepted;

  [[nodiscard]] constexpr bool accepted() const noexcept { return status == PushStatus::kAccepted; }
};

// The answer of a waiting pop. kClosed means closed and drained.
template <class T>
struct PopResult {
  PopStatus status = PopStatus::kClosed;
  std::optional<T> value{};

  explicit operator bool() const noexcept { return value.has_value(); }
  T& operator*() noexcept { return *value; }
  T* operator->() noexcept { return &*value; }
};

// The most that a batch may take. A first message larger than max_bytes is delivered alone,
// so that it cannot block the queue.
struct Budget {
  std::uint64_t max_count = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();
};

// What is known of a queued message without taking it.
struct MessageInfo {
  std::uint64_t bytes = 0;
  std::optional<TimePoint> deadline{};
};

constexpr std::string_view to_string(PushStatus status) noexcept {
  switch (status) {
    case PushStatus::kAccepted:
      return "accepted";
    case PushStatus::kClosed:
      return "closed";
    case PushStatus::kTooLarge:
      return "too_large";
    case PushStatus::kCountLimit:
      return "count_limit";
    case PushStatus::kByteLimit:
      return "byte_limit";
    case PushStatus::kTimedOut:
      return "timed_out";
    case PushStatus::kBackPressure:
      return "back_pressure";
    case PushStatus::kNoMemory:
      return "no_memory";
    case PushStatus::kDiskLimit:
      return "disk_limit";
    case PushStatus::kDiskError:
      return "disk_error";
    case PushStatus::kStopped:
      return "stopped";
  }
  return {};
}

constexpr std::string_view to_string(DropReason reason) noexcept {
  switch (reason) {
    case DropReason::kEvicted:
      return "evicted";
    case DropReason::kRefused:
      return "refused";
    case DropReason::kExpired:
      return "expired";
  }
  return {};
}

}  // namespace weir
