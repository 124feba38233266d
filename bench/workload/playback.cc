#include "bench/workload/playback.h"

#include <algorithm>
#include <cmath>

#include "bench/workload/distributions.h"

namespace weir::bench {
namespace {

constexpr std::uint64_t kTickStream = std::uint64_t{1} << 20;  // Past those of the producers.

std::uint64_t swollen(std::uint64_t rows, const Swell& swell) {
  return static_cast<std::uint64_t>(std::llround(static_cast<double>(rows) * swell.factor));
}

std::uint64_t rows_in_part(const Trace& trace, Replay::Part part) {
  if (part == Replay::Part::kWhole) return trace.rows();
  return (trace.rows() + 1) / 2;
}

}  // namespace

Playback::Spreader::Spreader(const Trace& trace, const Workload& workload)
    : ahead_(trace),
      tick_(workload.replay.ticks == Replay::Ticks::kAtOnce ? Duration::zero() : trace.tick()),
      at_random_(workload.replay.ticks == Replay::Ticks::kAtRandom),
      random_(workload.seed, kTickStream),
      has_row_ahead_(tick_ > Duration::zero() && ahead_.next(row_ahead_)) {}

Duration Playback::Spreader::place(Duration logged) {
  if (tick_ == Duration::zero()) return logged;
  if (left_ == 0) {
    start_ = logged;
    // Rows that share a time take those with a finer time in their tick along.
    do {
      ++left_;
      has_row_ahead_ = has_row_ahead_ && ahead_.next(row_ahead_);
    } while (has_row_ahead_ && row_ahead_.time - logged < (left_ > 1 ? tick_ : Duration(1)));
    const Duration width = has_row_ahead_ ? std::min(tick_, row_ahead_.time - logged) : tick_;
    width_ = static_cast<double>(width.count());
    rows_ = left_;
    passed_ = 0;
  }
  if (at_random_) {
    // The earliest of the uniform draws that are left.
    const double rest = portable_exp(-draw_exponential(random_) / static_cast<double>(left_));
    passed_ = 1 - (1 - passed_) * rest;
  } else {
    passed_ = static_cast<double>(rows_ - left_) / static_cast<double>(rows_);
  }
  --left_;
  return start_ + Duration(std::llround(passed_ * width_));
}

Playback::Playback(const Trace& trace, const Workload& workload)
    : cursor_(trace),
      spreader_(trace, workload),
      swells_(workload.replay.swells),
      to_skip_(workload.replay.part == Replay::Part::kSecondHalf ? trace.rows() / 2 : 0),
      rows_(rows_in_part(trace, workload.replay.part)) {}

bool Playback::read_row() {
  if (!cursor_.next(row_)) return false;
  row_.time = spreader_.place(row_.time);
  return true;
}

bool Playback::next(TraceRow& row) {
  for (; to_skip_ > 0; --to_skip_) {
    if (!read_row()) return false;
    origin_ = row_.time;
  }
  for (; copies_ == 0; ++read_) {
    if (read_ == rows_ || !read_row()) return false;
    copies_ = 1;
    if (swells_.empty() || read_ < swells_.front().first_row) continue;
    const Swell& swell = swells_.front();
    const std::uint64_t before = read_ - swell.first_row;
    copies_ = swollen(before + 1, swell) - swollen(before, swell);
    if (before + 1 == swell.rows) swells_ = swells_.subspan(1);
  }
  --copies_;
  row = row_;
  row.time -= origin_;
  return true;
}

std::uint64_t Playback::rows_of(const Trace& trace, const Replay& replay) {
  std::uint64_t rows = rows_in_part(trace, replay.part);
  for (const Swell& swell : replay.swells) rows = rows - swell.rows + swollen(swell.rows, swell);
  return rows;
}

}  // namespace weir::bench
