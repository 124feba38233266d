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
  Duration time{};  // From the first row; never less than the row before.
  std::uint64_t bytes = 0;
  std::string_view key{};
};

class Trace {
 public:
  class Cursor {
   public:
    explicit Cursor(const Trace& trace) : trace_(&trace) {}

    // False at the end, and after a failed read. The key lasts until the next call.
    bool next(TraceRow& row);

   private:
    bool buffer_at_least(std::size_t bytes);

    const Trace* trace_;
    std::string buffer_;
    std::size_t used_ = 0;
    std::uint64_t file_offset_ = 0;
  };

  static absl::StatusOr<std::unique_ptr<Trace>> create(const std::string& folder);
  explicit Trace(int descriptor) : descriptor_(descriptor) {}
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  absl::Status append(const TraceRow& row);
  absl::Status finish() { return write_pending(); }

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] Duration span() const { return span_; }
  [[nodiscard]] bool has_keys() const { return has_keys_; }

  // Gaps per second. A trace that spans no time counts as one second's traffic.
  [[nodiscard]] double mean_rate() const;

 private:
  absl::Status write_pending();

  int descriptor_;
  std::string pending_;
  std::uint64_t rows_ = 0;
  Duration span_{};
  bool has_keys_ = false;
};

}  // namespace weir::bench
