#include <weir/bench.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <queue>
#include <string>
#include <utility>

template <class T>
class MyQueue {
 public:
  explicit MyQueue(std::size_t capacity) : capacity_(capacity) {}

  bool try_push(T&& message) {
    const std::lock_guard lock(mutex_);
    if (messages_.size() == capacity_) return false;
    messages_.push(std::move(message));
    return true;
  }

  bool try_pop(T& message) {
    const std::lock_guard lock(mutex_);
    if (messages_.empty()) return false;
    message = std::move(messages_.front());
    messages_.pop();
    return true;
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::queue<T> messages_;
};

WEIR_BENCH_QUEUE("mine", MyQueue);

struct LogLines {
  static std::string make(std::uint64_t number) { return std::string(40 + number % 200, 'x'); }
  static std::size_t bytes(const std::string& line) { return line.size(); }
};

WEIR_BENCH_PAYLOAD("log-line", LogLines, MyQueue);
