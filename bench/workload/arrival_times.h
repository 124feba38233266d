// When one producer's messages are due.
//
// Gaps are drawn in units of one message, and the phases turn those into time. So the same seed
// gives the same pattern at every load, only faster or slower.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bench/workload/distributions.h"
#include "bench/workload/workload.h"

namespace weir::bench {

class ArrivalTimes {
 public:
  ArrivalTimes(const Workload& workload, double mean_rate, std::size_t producer, Random random);

  // Unset once phases that do not repeat are over.
  std::optional<Duration> next();

 private:
  struct Stretch {
    double start;  // In nanoseconds, from the start of the cycle.
    double nanoseconds_per_message;
    double messages;
    Arrivals arrivals;
  };

  double draw_gap();
  bool find_stretch();

  std::vector<Stretch> stretches_;
  double cycle_nanoseconds_ = 0;
  double cycle_messages_ = 0;
  bool repeats_;
  double producers_;
  std::uint64_t burst_size_;
  Random random_;

  double cycles_ = 0;
  std::size_t stretch_ = 0;
  double position_ = 0;  // Messages into the stretch.
  double constant_gap_;  // The first one staggers the producers.
  std::uint64_t left_in_burst_ = 0;
};

}  // namespace weir::bench
