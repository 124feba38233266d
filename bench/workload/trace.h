// A recorded trace, kept in a nameless temporary file.
//
// The user's file is parsed once, and each run then streams this copy in constant memory.
// Once finish() has returned, any number of cursors may read it at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include "weir/clock.h"

namespace weir::bench {

inline constexpr std::size_t kLongestKey = 4096;

struct TraceRow {
  Duration time{};
  std::uint64_t bytes = 0;
  std::string_view key{};
  std::uint16_t flow = 0;  // An index into the workload's flows.
};

class Trace {
 public:
  // Gives the rows in the order in which they were appended, timed from the earliest.
  class Cursor {
   public:
    explicit Cursor(const Trace& trace) : Cursor(trace, 0, trace.size()) {}
    // Between two values of size().
    Cursor(const Trace& trace, std::uint64_t begin, std::uint64_t end)
        : trace_(&trace), file_offset_(begin), end_(end) {}

    // False at the end, and after a failed read. The key lasts until the next call.
    bool next(TraceRow& row);

   private:
    bool buffer_at_least(std::size_t bytes);

    const Trace* trace_;
    std::string buffer_;
    std::size_t used_ = 0;
    std::uint64_t file_offset_;
    std::uint64_t end_;
  };

  static absl::StatusOr<std::unique_ptr<Trace>> create(const std::string& folder);
  explicit Trace(int descriptor) : descriptor_(descriptor) {}
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  // Times may count from anywhere and come in any order, but only a trace in order can be played.
  absl::Status append(const TraceRow& row);
  absl::Status finish() { return write_pending(); }
  // The step of the clock that timed the rows. Those that share a time are played spread over it.
  void set_tick(Duration tick) { tick_ = tick; }

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Zero if no rows share a time. This and the span are those of a trace in order.
  [[nodiscard]] Duration tick() const { return shares_times() ? tick_ : Duration::zero(); }
  [[nodiscard]] Duration span() const;
  [[nodiscard]] bool has_keys() const { return has_keys_; }
  [[nodiscard]] bool in_order() const { return steps_back_ == 0; }
  [[nodiscard]] bool newest_first() const { return steps_back_ > 4 * steps_forward_; }
  [[nodiscard]] double mean_bytes() const { return total_bytes_ / static_cast<double>(rows_); }

  // Gaps per second. A trace that spans no time counts as one second's traffic.
  [[nodiscard]] double mean_rate() const;

 private:
  [[nodiscard]] bool shares_times() const { return steps_back_ + steps_forward_ + 1 < rows_; }
  absl::Status write_pending();

  int descriptor_;
  std::string pending_;
  std::uint64_t rows_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t steps_back_ = 0, steps_forward_ = 0;
  double total_bytes_ = 0;
  Duration earliest_{}, latest_{}, previous_{}, tick_{};
  Duration::rep rows_at_last_time_ = 0;
  bool has_keys_ = false;
};

// What a cursor that ends early means.
inline absl::Status unreadable_trace() {
  return absl::DataLossError("cannot read the trace's working copy");
}

// A copy in order of time, made in `folder`. It holds about `memory_bytes` of rows at a time.
absl::StatusOr<std::unique_ptr<Trace>> sort_trace(std::unique_ptr<Trace> trace,
                                                  const std::string& folder,
                                                  std::size_t memory_bytes = 32 << 20);

}  // namespace weir::bench
