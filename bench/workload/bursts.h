// The bursts of recorded traffic, and other samples of it in which they have other heights.
//
// A burst lasts until the queue is empty again, and its height is its highest backlog. Both depend
// on the drain rate. A sample is the first recording with rows added to its highest bursts, or
// taken from them, while they rise. So all else in it stays as it was recorded.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/workload.h"

namespace weir::bench {

class Bursts {
 public:
  // Of the workload's traces, at a drain rate in messages a second.
  static absl::StatusOr<Bursts> find(const Workload& workload, double drain,
                                     const std::function<bool()>& keep_going);

  // The same at each rung of a ladder of drain rates, from the slowest.
  //
  // The rungs depend on the traces alone. Limits that suit a sample from each, from the last below
  // a consumer's rate upwards, therefore suit all the samples of a faster one.
  static absl::StatusOr<std::vector<Bursts>> find_ladder(const Workload& workload,
                                                         const std::function<bool()>& keep_going);

  [[nodiscard]] double drain() const { return drain_; }
  // That of the rung above, even if it was left out for being so like its neighbour.
  [[nodiscard]] double next_drain() const { return next_drain_; }

  // Of at most the 500 highest in each trace, in messages of the mean size, from the highest down.
  [[nodiscard]] std::span<const double> heights() const { return heights_; }

  // Whether a recording begins or ends within the highest burst, whose full height is then unknown.
  [[nodiscard]] bool highest_is_cut_off() const { return highest_is_cut_off_; }

  // Gives the first trace's highest bursts these heights, which are listed from the highest down.
  [[nodiscard]] std::vector<Swell> swells_to(std::span<const double> heights) const;

 private:
  struct Burst {
    double height = 0;
    std::uint64_t first_row = 0;  // Of its rise, from an empty queue to the height.
    std::uint64_t rows = 0;
    double work = 0;  // Of those rows.
    bool cut_off = false;
  };

  static absl::StatusOr<std::vector<Burst>> cut(const Trace& trace, const Workload& workload,
                                                double drain,
                                                const std::function<bool()>& keep_going);

  std::vector<Burst> of_first_trace_;  // The highest first.
  std::vector<double> heights_;
  double drain_ = 0;
  double next_drain_ = HUGE_VAL;
  bool highest_is_cut_off_ = false;
};

}  // namespace weir::bench
