// The simplest fast queue that a user would write: a spinlock around a ring. The lock and both ends
// share one cache line, and an empty ring is seen without the lock.
#pragma once

#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "bench/contenders/contender.h"
#include "bench/harness/timer.h"

namespace weir::bench {

template <class PayloadType>
class SpinlockRing {
  using Message = typename PayloadType::Message;

 public:
  using Payload = PayloadType;

  // A thread that finds the lock taken stays away for `back_off`.
  SpinlockRing(const Setup& setup, std::chrono::microseconds back_off)
      : ring_(std::bit_ceil(setup.most_queued())),
        mask_(ring_.size() - 1),
        max_count_(setup.most_queued()),
        max_bytes_(setup.max_bytes.value_or(~std::uint64_t{0})),
        back_off_(to_ticks(back_off)),
        overflow_(setup.overflow) {}

  class Handle {
   public:
    Handle(SpinlockRing& queue, const PortSpec& /*spec*/) : queue_(queue) {}

    [[gnu::always_inline]] bool push(Message&& message, std::uint64_t bytes) {
      if (queue_.append(message, bytes)) return true;
      if (queue_.overflow_ == Overflow::kDropIncoming) {
        discard<Payload>(std::move(message), DropReason::kRefused);
      }
      return false;
    }

    template <class Consume>
    [[gnu::always_inline]] bool pop(Consume consume) {
      if (queue_.count() == 0) return false;
      std::unique_lock guard(queue_);
      if (queue_.count() == 0) return false;
      const Message message = queue_.remove_oldest();
      guard.unlock();
      consume(message);
      return true;
    }

   private:
    SpinlockRing& queue_;
  };

  void lock() noexcept {
    // [held] acquire; pairs with unlock(). The relaxed load only waits for the next attempt.
    while (held_.exchange(true, std::memory_order_acquire)) {
      if (back_off_ > 0) {
        spin_until(ticks() + back_off_);
      } else {
        while (held_.load(std::memory_order_relaxed)) spin_hint();
      }
    }
  }
  // [held] release; pairs with lock().
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  // Relaxed: it changes only under the lock, and outside it is only a hint.
  [[nodiscard]] std::uint64_t count() const { return count_.load(std::memory_order_relaxed); }
  void set_count(std::uint64_t count) { count_.store(count, std::memory_order_relaxed); }

  [[gnu::always_inline]] bool append(Message& message, std::uint64_t bytes) {
    if (bytes > max_bytes_) return false;
    const std::lock_guard guard(*this);
    while (count() >= max_count_ || bytes_ + bytes > max_bytes_) {
      if (overflow_ != Overflow::kDropOldest) return false;
      discard<Payload>(remove_oldest(), DropReason::kEvicted);
    }
    ring_[(head_ + count()) & mask_] = std::move(message);
    set_count(count() + 1);
    bytes_ += bytes;
    return true;
  }

  [[gnu::always_inline]] Message remove_oldest() {
    Message message = std::move(ring_[head_++ & mask_]);
    set_count(count() - 1);
    bytes_ -= Payload::bytes(message);
    return message;
  }

  std::atomic<bool> held_ = false;
  std::atomic<std::uint64_t> count_ = 0;
  std::uint64_t head_ = 0;
  std::uint64_t bytes_ = 0;
  alignas(kLineIsolation) std::vector<Message> ring_;
  std::uint64_t mask_;
  std::uint64_t max_count_;
  std::uint64_t max_bytes_;
  Ticks back_off_;
  Overflow overflow_;
};

// As long as weir's own longest pause after a lost race.
inline constexpr unsigned kLongestBackOffMicroseconds = 15;

// `spinlock`, which never backs off, and `spinlock-backoff`.
std::vector<Contender> list_spinlocks(Contender::Make eager, Contender::Make backing_off);

}  // namespace weir::bench
