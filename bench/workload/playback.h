// The rows that a workload plays: those of its first trace, as its Replay says.
#pragma once

#include <cstdint>
#include <span>

#include "bench/stats/random.h"
#include "bench/workload/trace.h"
#include "bench/workload/workload.h"

namespace weir::bench {

class Playback {
 public:
  // The workload has a trace, and outlives this.
  explicit Playback(const Workload& workload) : Playback(*workload.traces.front(), workload) {}
  Playback(const Trace& trace, const Workload& workload);

  // As Trace::Cursor::next.
  bool next(TraceRow& row);

  // How many rows next() gives if no read fails.
  static std::uint64_t rows_of(const Trace& trace, const Replay& replay);

 private:
  // Gives the rows that share a time their places within the tick.
  class Spreader {
   public:
    Spreader(const Trace& trace, const Workload& workload);

    // Of the trace's next row, which was logged at this time.
    Duration place(Duration logged);

   private:
    Trace::Cursor ahead_;
    TraceRow row_ahead_;
    Duration tick_;
    bool at_random_;
    Random random_;
    bool has_row_ahead_;
    Duration start_{};   // Of the current tick.
    double width_ = 0;   // In nanoseconds.
    double passed_ = 0;  // The share of it.
    std::uint64_t rows_ = 0, left_ = 0;
  };

  bool read_row();

  Trace::Cursor cursor_;
  Spreader spreader_;
  std::span<const Swell> swells_;
  std::uint64_t to_skip_;
  std::uint64_t rows_;
  std::uint64_t read_ = 0;
  std::uint64_t copies_ = 0;  // Of `row_`, still to give.
  Duration origin_{};
  TraceRow row_;
};

}  // namespace weir::bench
