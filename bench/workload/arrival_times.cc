#include "bench/workload/arrival_times.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace weir::bench {

ArrivalTimes::ArrivalTimes(const Workload& workload, double mean_rate, std::size_t producer,
                           Random random)
    : repeats_(workload.messages.has_value()),
      producers_(static_cast<double>(workload.producers)),
      burst_size_(workload.burst_size),
      random_(random),
      constant_gap_(static_cast<double>(producer)) {
  if (workload.phases.empty()) {
    cycle_messages_ = std::numeric_limits<double>::infinity();
    stretches_.push_back({0, 1e9 / mean_rate, cycle_messages_, workload.arrivals});
    return;
  }
  const double scale = mean_rate / bench::mean_rate(workload.phases);
  for (const Phase& phase : workload.phases) {
    const double rate = phase.rate * scale;
    // Rounding must not turn 1,000 messages into 1,000.0000001, which would admit one more.
    const double messages = rate * to_seconds(phase.duration) * (1 - 0x1p-48);
    if (messages > 0) {
      stretches_.push_back(
          {cycle_nanoseconds_, 1e9 / rate, messages, phase.arrivals.value_or(workload.arrivals)});
    }
    cycle_nanoseconds_ += static_cast<double>(phase.duration.count());
    cycle_messages_ += messages;
  }
}

std::optional<Duration> ArrivalTimes::next() {
  if (stretch_ == stretches_.size()) return std::nullopt;
  position_ += draw_gap();
  if (!find_stretch()) return std::nullopt;
  const Stretch& stretch = stretches_[stretch_];
  const double time =
      cycles_ * cycle_nanoseconds_ + stretch.start + position_ * stretch.nanoseconds_per_message;
  return Duration(std::llround(std::min(time, static_cast<double>(kLongestRun.count()))));
}

double ArrivalTimes::draw_gap() {
  if (left_in_burst_ > 0) {
    --left_in_burst_;
    return 0;
  }
  switch (stretches_[stretch_].arrivals) {
    case Arrivals::kConstant:
      return std::exchange(constant_gap_, producers_);
    case Arrivals::kPoisson:
      return producers_ * draw_exponential(random_);
    case Arrivals::kBursty:
      left_in_burst_ = burst_size_ - 1;
      return producers_ * static_cast<double>(burst_size_) * draw_exponential(random_);
  }
  return 0;
}

bool ArrivalTimes::find_stretch() {
  while (position_ >= stretches_[stretch_].messages) {
    position_ -= stretches_[stretch_].messages;
    if (++stretch_ < stretches_.size()) continue;
    if (!repeats_) return false;
    stretch_ = 0;
    const double skipped = std::floor(position_ / cycle_messages_);
    position_ = std::max(0.0, position_ - skipped * cycle_messages_);
    cycles_ += 1 + skipped;
  }
  return true;
}

}  // namespace weir::bench
