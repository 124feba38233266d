// A user's program with sound and faulty queues, for own_queue_test.cc.
#include <weir/bench.h>

#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>

namespace {

enum class Fault { kNone, kLoses, kRepeats, kReorders, kHangs };
Fault fault_to_make() {
  static const char* const kChosen = std::getenv("FAULT");
  return kChosen == nullptr ? Fault::kNone : static_cast<Fault>(std::atoi(kChosen));
}

// Goes wrong once, when it first holds two messages.
template <class T>
class Plain {
 public:
  explicit Plain(std::size_t capacity) : capacity_(capacity) {}

  bool try_push(T&& message) {
    const std::lock_guard lock(mutex_);
    if (messages_.size() >= capacity_) return false;
    messages_.push_back(std::move(message));
    if (messages_.size() == 2) make_fault(std::exchange(fault_, Fault::kNone));
    return true;
  }

  bool try_pop(T& message) {
    const std::lock_guard lock(mutex_);
    if (messages_.empty()) return false;
    message = std::move(messages_.front());
    messages_.pop_front();
    return true;
  }

 private:
  void make_fault(Fault fault) {
    if (fault == Fault::kLoses) messages_.pop_back();
    if constexpr (std::is_copy_constructible_v<T>) {
      if (fault == Fault::kRepeats) messages_.push_back(messages_.back());
    }
    if (fault == Fault::kReorders) std::swap(messages_[0], messages_[1]);
    if (fault == Fault::kHangs) std::this_thread::sleep_for(std::chrono::hours(1));
  }

  std::size_t capacity_;
  Fault fault_ = fault_to_make();
  std::mutex mutex_;
  std::deque<T> messages_;
};

template <class T>
class Limiting {
 public:
  Limiting(const weir::Limits& limits, void (*evicted)(T&&))
      : queue_({limits.max_count, limits.max_bytes, limits.overflow},
               [evicted](T&& victim, weir::DropReason /*why*/) { evicted(std::move(victim)); }) {}

  bool try_push(T&& message, std::uint64_t bytes) {
    return queue_.push(std::move(message), bytes).accepted();
  }
  bool try_pop(T& message) { return keep(queue_.try_pop(), message); }
  bool pop_for(T& message, std::chrono::microseconds time) {
    return keep(queue_.pop_for(time), message);
  }

 private:
  static bool keep(auto popped, T& message) {
    if (popped) message = std::move(*popped);
    return static_cast<bool>(popped);
  }

  weir::Queue<T> queue_;
};

struct Boxes {
  static std::unique_ptr<std::uint64_t> make(std::uint64_t number) {
    return std::make_unique<std::uint64_t>(number);
  }
  static std::size_t bytes(const std::unique_ptr<std::uint64_t>& /*box*/) { return 2048; }
};

WEIR_BENCH_QUEUE("plain", Plain, .single_consumer = true);
WEIR_BENCH_QUEUE("limiting", Limiting, .lock_free = true);
WEIR_BENCH_PAYLOAD("box", Boxes, Plain, Limiting);

}  // namespace
