// An spdlog sink that hands each line to another sink, on a thread of its own. See docs/spdlog.md.
//
// Order: each thread's lines keep their order, time and thread id.
// Loss: by the options, as in a RecordQueue. A line in the log says how many were dropped.
// Not promised: any order between threads, or any use in the child of a fork().
//
// Only this header needs spdlog.
#pragma once

#include <spdlog/sinks/sink.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <utility>

#include "weir/record_queue.h"

namespace weir {

class SpdlogSink final : public spdlog::sinks::sink {
 public:
  // A line counts toward max_bytes as its text, its logger's name, and this.
  static constexpr std::size_t kLineOverheadBytes = 48;

  // This sink calls `target` from one thread at a time. Throws as a RecordQueue does, and
  // std::invalid_argument if there is no target.
  explicit SpdlogSink(spdlog::sink_ptr target,
                      const Options& options = {.max_bytes = 8 << 20, .overflow = Overflow::kBlock})
      : queue_(options), target_(std::move(target)) {
    if (target_ == nullptr) internal::bad_option("weir: an SpdlogSink needs a %s", "target");
    writer_ = std::thread([this, naps = is_roomy(options)] { write_until_closed(naps); });
  }
  // Writes all that is queued.
  ~SpdlogSink() override {
    queue_.close();
    writer_.join();
  }

  // This and flush() pass on an exception that the target has thrown since, so that the logger's
  // error handler hears of it.
  void log(const spdlog::details::log_msg& line) override {
    if (!target_->should_log(line.level)) return;
    const Header header{line.time,
                        line.thread_id,
                        line.source.filename,
                        line.source.funcname,
                        line.logger_name.size(),
                        line.source.line,
                        line.level};
    const std::size_t size = sizeof header + header.name_size + line.payload.size();
    const auto fill = [&](std::span<std::byte> room) {
      std::memcpy(room.data(), &header, sizeof header);
      char* const text = reinterpret_cast<char*>(room.data()) + sizeof header;
      std::copy_n(line.payload.data(), line.payload.size(),
                  std::copy_n(line.logger_name.data(), header.name_size, text));
    };
    // A target that logs must not wait for room which only it can make.
    WEIR_LIKELY(!is_in_target()) ? queue_.push(size, fill) : queue_.try_push(size, fill);
    if (WEIR_UNLIKELY(has_failed_.load(std::memory_order_relaxed))) pass_on_failure();
  }

  // Returns once each line logged before it has been written or reported as dropped, and the target
  // has been flushed.
  void flush() override {
    if (is_in_target()) return;
    after_earlier_lines([this] { report_drops(), target_->flush(); });
    pass_on_failure();
  }

  // These two are the target's, and apply to the lines that are logged after them.
  void set_pattern(const std::string& pattern) override {
    after_earlier_lines([&] { target_->set_pattern(pattern); });
  }
  void set_formatter(std::unique_ptr<spdlog::formatter> formatter) override {
    after_earlier_lines([&] { target_->set_formatter(std::move(formatter)); });
  }

  [[nodiscard]] Stats stats() const noexcept { return queue_.stats(); }

 private:
  struct Header {
    spdlog::log_clock::time_point time;
    std::size_t thread_id;
    const char* file;
    const char* function;
    std::size_t name_size;
    int line;
    spdlog::level::level_enum level;
  };
  static_assert(sizeof(Header) == kLineOverheadBytes);

  static constexpr std::chrono::microseconds kNap{100};
  static constexpr int kNapsBeforeSleep = 64;
  static constexpr std::chrono::milliseconds kReportInterval{100};

  // Whether the queue can hold what arrives during a nap.
  static bool is_roomy(const Options& options) noexcept {
    return options.max_count.value_or(kLargestLimit) >= 4096 &&
           options.max_bytes.value_or(kLargestLimit) >= 512 << 10;
  }

  // Relaxed: a thread can find itself there only by its own store.
  [[nodiscard]] bool is_in_target() const noexcept {
    return internal::Cpu::is_on_thread(writers_thread_.load(std::memory_order_relaxed)) ||
           internal::Cpu::is_on_thread(flushers_thread_.load(std::memory_order_relaxed));
  }

  // While lines keep coming it only naps, since a sleeper would have to be woken by a caller.
  void write_until_closed(bool naps) {
    writers_thread_.store(internal::Cpu::thread_pointer(), std::memory_order_relaxed);
    const auto report = [this] { with_target([this] { report_drops(); }); };
    auto next_report = std::chrono::steady_clock::now() + kReportInterval;
    const auto report_if_due = [&] {
      const auto now = std::chrono::steady_clock::now();
      if (now >= next_report) report(), next_report = now + kReportInterval;
    };
    // After each line, since a slow target takes long over a batch.
    const auto read = [&](std::span<const std::byte> record) { write(record), report_if_due(); };
    for (int naps_left = 0;;) {
      if (queue_.try_pop_batch({.max_count = 256}, read) != 0) {
        naps_left = naps ? kNapsBeforeSleep : 0;
      } else if (naps_left-- > 0) {
        std::this_thread::sleep_for(kNap);
      } else if (queue_.pop_until(read, next_report) != PopStatus::kDelivered) {
        report();
        if (queue_.pop(read) == PopStatus::kClosed) break;
      }
    }
    report();
    with_target([this] { target_->flush(); });
  }

  void write(std::span<const std::byte> record) {
    Header header{};
    std::memcpy(&header, record.data(), sizeof header);
    const char* const text = reinterpret_cast<const char*>(record.data()) + sizeof header;
    spdlog::details::log_msg line(
        header.time, {header.file, header.line, header.function}, {text, header.name_size},
        header.level, {text + header.name_size, record.size() - sizeof header - header.name_size});
    line.thread_id = header.thread_id;
    with_target([&] {
      ++unwritten_;
      target_->log(line);
      --unwritten_;
    });
  }

  // Needs the lock. The line is written whatever the target's level.
  void report_drops() {
    const Stats now = queue_.stats();
    const std::uint64_t dropped = now.rejected + now.evicted + now.expired + unwritten_;
    if (dropped == reported_) return;
    const std::string text = "dropped " + std::to_string(dropped - reported_) +
                             (dropped - reported_ == 1 ? " log line" : " log lines");
    target_->log({"weir", spdlog::level::warn, text});
    reported_ = dropped;
  }

  // Whoever waits has the turn, so a busy writer cannot keep a flush out.
  std::unique_lock<std::mutex> lock_target() {
    const std::lock_guard<std::mutex> turn(turn_);
    return std::unique_lock(mutex_);
  }
  void after_earlier_lines(auto act) {
    queue_.flush();
    const auto locked = lock_target();
    flushers_thread_.store(internal::Cpu::thread_pointer(), std::memory_order_relaxed);
    const internal::OnExit leave([this] { flushers_thread_.store(0, std::memory_order_relaxed); });
    act();
  }
  // For the writer, which has no caller to throw to.
  void with_target(auto act) {
    const auto locked = lock_target();
#if defined(__cpp_exceptions)
    try {
      act();
    } catch (...) {
      const std::lock_guard<std::mutex> guard(failure_mutex_);
      failure_ = std::current_exception();
      has_failed_.store(true, std::memory_order_relaxed);  // Relaxed: the mutex orders the rest.
    }
#else
    act();
#endif
  }
  WEIR_COLD void pass_on_failure() {
    const std::lock_guard<std::mutex> guard(failure_mutex_);
    if (has_failed_.exchange(false, std::memory_order_relaxed))
      std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  RecordQueue queue_;
  const spdlog::sink_ptr target_;
  std::atomic<std::uint64_t> writers_thread_{0};
  std::atomic<std::uint64_t> flushers_thread_{0};
  std::atomic<bool> has_failed_{false};

  // The writer changes these at every line.
  alignas(internal::kIsolationBytes) std::mutex turn_;
  std::mutex mutex_;  // For the target and the two counts.
  std::uint64_t unwritten_ = 0;
  std::uint64_t reported_ = 0;

  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::thread writer_;
};

}  // namespace weir
