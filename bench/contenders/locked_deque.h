// A lock around a deque.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <span>
#include <utility>

#include "bench/contenders/contender.h"

namespace weir::bench {

struct StdLocking {
  using Mutex = std::mutex;
  using Guard = std::unique_lock<std::mutex>;
  using Signal = std::condition_variable;
  static Guard lock(Mutex& mutex) { return Guard(mutex); }
  static void wait(Signal& signal, Mutex& /*mutex*/, Guard& guard) { signal.wait(guard); }
  static void wait_for(Signal& signal, Mutex& /*mutex*/, Guard& guard,
                       std::chrono::microseconds patience) {
    signal.wait_for(guard, patience);
  }
  static void wake(Signal& signal) { signal.notify_all(); }
};

template <class Locking, class PayloadType>
class LockedDeque {
  using Message = typename PayloadType::Message;
  using Guard = typename Locking::Guard;
  static constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();

 public:
  using Payload = PayloadType;

  explicit LockedDeque(const Setup& setup)
      : max_count_(setup.max_count.value_or(kNoLimit)),
        max_bytes_(setup.max_bytes.value_or(kNoLimit)),
        overflow_(setup.overflow),
        sleeps_(setup.sleeps) {}

  class Handle {
   public:
    Handle(LockedDeque& queue, const PortSpec& /*spec*/) : queue_(queue) {}

    bool push(Message&& message, std::uint64_t bytes) {
      {
        Guard guard = Locking::lock(queue_.mutex_);
        if (!queue_.append(std::move(message), bytes, guard)) return false;
        if (!std::exchange(queue_.consumer_sleeps_, false)) return true;
      }
      Locking::wake(queue_.arrival_);
      return true;
    }

    template <class Consume>
    bool pop(Consume consume) {
      Message message;
      if (queue_.take(std::span<Message, 1>(&message, 1)) == 0) return false;
      consume(message);
      return true;
    }

    // Where the consumer need not sleep, polling is the faster.
    bool pop_for(auto consume, std::chrono::microseconds patience) {
      if (queue_.sleeps_) queue_.await_message(patience);
      return pop(consume);
    }

    [[gnu::always_inline]] std::size_t push_batch(std::span<Message> batch) {
      Guard guard = Locking::lock(queue_.mutex_);
      std::size_t count = 0;
      for (Message& message : batch) {
        const std::uint64_t bytes = Payload::bytes(message);
        if (!queue_.append(std::move(message), bytes, guard)) break;
        ++count;
      }
      return count;
    }

    template <class Consume>
    [[gnu::always_inline]] std::size_t pop_batch(Consume consume) {
      std::array<Message, kBatchSize> batch;
      const std::size_t count = queue_.take(std::span<Message, kBatchSize>(batch));
      for (std::size_t i = 0; i < count; ++i) consume(batch[i]);
      return count;
    }

   private:
    LockedDeque& queue_;
  };

 private:
  // Relaxed: a consumer looks here before it locks, and the lock orders the messages.
  [[nodiscard]] std::uint64_t count() const { return count_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool fits(std::uint64_t bytes) const {
    return count() < max_count_ && bytes_ + bytes <= max_bytes_;
  }

  [[gnu::always_inline]] bool append(Message&& message, std::uint64_t bytes, Guard& guard) {
    while (!fits(bytes) && overflow_ != Overflow::kGrow) {
      if (overflow_ == Overflow::kDropOldest && bytes <= max_bytes_ && count() > 0) {
        discard<Payload>(remove_oldest(), DropReason::kEvicted);
      } else if (overflow_ == Overflow::kBlock && bytes <= max_bytes_) {
        sleepers_ = true;
        Locking::wait(room_, mutex_, guard);
      } else {
        if (overflow_ == Overflow::kDropIncoming) {
          discard<Payload>(std::move(message), DropReason::kRefused);
        }
        return false;
      }
    }
    messages_.push_back(std::move(message));
    count_.store(count() + 1, std::memory_order_relaxed);
    bytes_ += bytes;
    return true;
  }

  Message remove_oldest() {
    Message message = std::move(messages_.front());
    messages_.pop_front();
    count_.store(count() - 1, std::memory_order_relaxed);
    bytes_ -= Payload::bytes(message);
    return message;
  }

  // The messages are read, and freed, after the lock is given up.
  template <std::size_t kMost>
  std::size_t take(std::span<Message, kMost> out) {
    if (count() == 0) return 0;
    std::size_t taken = 0;
    bool wake = false;
    {
      const Guard guard = Locking::lock(mutex_);
      while (taken < kMost && count() > 0) out[taken++] = remove_oldest();
      wake = std::exchange(sleepers_, false);
    }
    if (wake) Locking::wake(room_);
    return taken;
  }

  void await_message(std::chrono::microseconds patience) {
    Guard guard = Locking::lock(mutex_);
    if (count() > 0) return;
    consumer_sleeps_ = true;
    Locking::wait_for(arrival_, mutex_, guard, patience);
  }

  typename Locking::Mutex mutex_;
  std::atomic<std::uint64_t> count_ = 0;
  std::uint64_t bytes_ = 0;
  bool sleepers_ = false;
  bool consumer_sleeps_ = false;
  std::deque<Message> messages_;
  alignas(kLineIsolation) std::uint64_t max_count_;
  std::uint64_t max_bytes_;
  Overflow overflow_;
  bool sleeps_;
  typename Locking::Signal room_;
  typename Locking::Signal arrival_;
};

inline Contender lock_contender(const char* name, Contender::Make make) {
  return {.name = name,
          .guarantees = {.role = Role::kMutex,
                         .has = "count limit, byte limit, truthful full and empty, atomic eviction",
                         .lacks = "lock-freedom, statistics"},
          .abilities = ~kCanPoolAndExpire,
          .make = make,
          .promises = kOneOrder | kByteLimit};
}

}  // namespace weir::bench
