#include "tools/weir/report/page/scale.h"

#include <algorithm>
#include <cmath>

#include "tools/weir/base/io/units.h"

namespace weir::tool::report {
namespace {

constexpr double kLargest = 1e300;
constexpr double kSmallest = 1e-300;
constexpr double kZeroGap = 0.12;  // of a logarithmic axis, between zero and its first value
constexpr int kTickDigits = 6;

double round_step(double at_least) {
  const double decade = std::pow(10.0, std::floor(std::log10(at_least)));
  for (const double multiple : {1.0, 2.0, 5.0}) {
    if (decade * multiple >= at_least * (1 - 1e-9)) return decade * multiple;
  }
  return decade * 10;
}

Tick tick_at(double value, Unit unit) {
  return {value, value == 0 ? "0" : io::show(value, unit, kTickDigits)};
}

}  // namespace

Scale::Scale(const Axis& axis, std::span<const double> values, int most_ticks)
    : log_(axis.kind == Axis::Kind::kLog) {
  bool any = false;
  for (const double value : values) {
    if (!can_place(value)) continue;
    if (log_ && value < kSmallest) {
      shows_zero_ = true;
      continue;
    }
    low_ = any ? std::min(low_, value) : value;
    high_ = any ? std::max(high_, value) : value;
    any = true;
  }
  if (log_) {
    if (!any) low_ = high_ = 1;
    fit_log(axis, std::max(most_ticks, 2));
  } else {
    fit_linear(axis, std::max(most_ticks, 2));
  }
  if (!axis.ticks.empty()) ticks_ = axis.ticks;
}

bool Scale::can_place(double value) const {
  return std::abs(value) <= kLargest && (!log_ || value >= 0);
}

double Scale::place(double value) const {
  if (!log_) return std::clamp((value - low_) / (high_ - low_), 0.0, 1.0);
  if (value < kSmallest) return 0;
  const double along = (std::log(value) - std::log(low_)) / (std::log(high_) - std::log(low_));
  const double start = shows_zero_ ? kZeroGap : 0;
  return start + (1 - start) * std::clamp(along, 0.0, 1.0);
}

void Scale::fit_linear(const Axis& axis, int most_ticks) {
  if (axis.kind == Axis::Kind::kFromZero) {
    low_ = std::min(low_, 0.0);
    high_ = std::max(high_, 0.0);
  }
  const double size = std::max(std::abs(low_), std::abs(high_));
  if (size < kSmallest) {
    low_ = 0;
    high_ = 1;
  } else if (high_ - low_ < size * 1e-4) {
    low_ -= size * 0.05;
    high_ += size * 0.05;
  }
  if (!axis.ticks.empty()) return;
  const double step = round_step((high_ - low_) / most_ticks);
  if (axis.kind == Axis::Kind::kFitted) {
    low_ = std::floor(low_ / step) * step;
    high_ = std::ceil(high_ / step) * step;
  }
  const auto last = static_cast<long>(std::floor(high_ / step + 1e-9));
  for (auto index = static_cast<long>(std::ceil(low_ / step - 1e-9)); index <= last; ++index) {
    ticks_.push_back(tick_at(static_cast<double>(index) * step, axis.unit));
  }
}

void Scale::fit_log(const Axis& axis, int most_ticks) {
  const double margin = high_ < low_ * 3 ? 1.6 : 1.15;
  low_ /= margin;
  high_ *= margin;
  if (shows_zero_) ticks_.push_back(tick_at(0, axis.unit));
  const double decades = std::log10(high_) - std::log10(low_);
  const int stride = std::max(1, static_cast<int>(std::ceil(decades / (most_ticks + 1))));
  std::vector<double> multiples{1};
  if (decades * 3 <= most_ticks + 1) {
    multiples = {1, 2, 5};
  } else if (decades * 2 <= most_ticks + 1) {
    multiples = {1, 3};
  }
  for (auto power = static_cast<int>(std::floor(std::log10(low_))); power <= std::log10(high_);
       ++power) {
    if (power % stride != 0) continue;
    for (const double multiple : multiples) {
      const double value = multiple * std::pow(10.0, power);
      if (value >= low_ && value <= high_) ticks_.push_back(tick_at(value, axis.unit));
    }
  }
}

}  // namespace weir::tool::report
