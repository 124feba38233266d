// The rows that a workload plays: its first trace, or its excerpts one after another.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "bench/workload/trace.h"
#include "bench/workload/workload.h"

namespace weir::bench {

class Playback {
 public:
  // The workload has a trace, and outlives this.
  explicit Playback(const Workload& workload);

  // As Trace::Cursor::next.
  bool next(TraceRow& row);

  // How many rows next() gives if no read fails.
  static std::uint64_t rows_of(const Workload& workload);

 private:
  std::span<const Excerpt> left_;
  std::optional<Trace::Cursor> cursor_;
  double start_ = 0;  // Of the current excerpt, in nanoseconds.
  TraceRow row_;
  std::uint64_t read_ = 0;  // From the current excerpt.
  std::uint64_t given_ = 0;
  bool whole_;
};

}  // namespace weir::bench
