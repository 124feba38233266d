#include "bench/workload/playback.h"

#include <algorithm>
#include <cmath>

namespace weir::bench {
namespace {

std::uint64_t stretched_rows(std::uint64_t rows, const Excerpt& excerpt) {
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(rows) * excerpt.stretch));
}

}  // namespace

Playback::Playback(const Workload& workload)
    : left_(workload.excerpts), whole_(workload.excerpts.empty()) {
  if (whole_) cursor_.emplace(*workload.traces.front());
}

bool Playback::next(TraceRow& row) {
  if (whole_) return cursor_->next(row);
  while (!left_.empty()) {
    const Excerpt& excerpt = left_.front();
    if (given_ < stretched_rows(read_, excerpt)) {
      ++given_;
      const double time =
          start_ + static_cast<double>((row_.time - excerpt.start).count()) * excerpt.stretch;
      row = row_;
      row.time = Duration(std::llround(std::min(time, static_cast<double>(kLongestRun.count()))));
      return true;
    }
    if (read_ == excerpt.rows) {
      start_ += static_cast<double>(excerpt.length.count()) * excerpt.stretch;
      read_ = given_ = 0;
      left_ = left_.subspan(1);
      continue;
    }
    if (read_++ == 0) cursor_.emplace(*excerpt.trace, excerpt.begin, excerpt.end);
    if (!cursor_->next(row_)) return false;
  }
  return false;
}

std::uint64_t Playback::rows_of(const Workload& workload) {
  if (workload.excerpts.empty()) return workload.traces.front()->rows();
  std::uint64_t rows = 0;
  for (const Excerpt& excerpt : workload.excerpts) rows += stretched_rows(excerpt.rows, excerpt);
  return rows;
}

}  // namespace weir::bench
