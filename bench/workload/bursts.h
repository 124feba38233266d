// Makes other samples of recorded traffic, from its own bursts.
//
// The traces are cut only where the queue is empty, so each burst stays whole, and a sample is as
// many of those pieces as a trace has, drawn at random. That alone would never give a burst larger
// than the largest recorded, although every other trace holds one. So the heights of the largest
// bursts are drawn afresh, from a generalised Pareto distribution that is fitted to them, and a
// recorded burst is stretched to each height. Each sample draws its own parameters by how well
// they fit, so fewer bursts give samples that vary more.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/stats/random.h"
#include "bench/workload/workload.h"

namespace weir::bench {

// With fewer bursts than this, the fit is too loose to rely on.
inline constexpr std::size_t kEnoughBursts = 20;

class Bursts {
 public:
  // Of the workload's traces, which must outlive the result.
  static absl::StatusOr<Bursts> find(const Workload& workload, Rates rates,
                                     const std::function<bool()>& keep_going);

  // Those whose backlog reaches a tenth of the second highest.
  [[nodiscard]] std::size_t count() const { return count_; }

  [[nodiscard]] std::vector<Excerpt> resample(Random& random) const;

 private:
  struct Piece {
    Excerpt excerpt{};
    double height = 0;  // Its highest backlog, in mean messages.
  };
  struct Tail {
    double shape = 0;
    double scale = 0;
    double cumulative_weight = 0;
  };

  absl::Status cut(const Trace& trace, const Workload& workload, Rates rates,
                   const std::function<bool()>& keep_going);
  void fit_tail();
  [[nodiscard]] Excerpt draw_burst(const Tail* tail, Random& random) const;

  std::vector<Piece> pieces_;  // The highest first.
  std::size_t per_sample_ = 0;
  std::size_t count_ = 0;
  std::size_t redrawn_ = 0;  // This many of the first pieces are the tail.
  std::vector<Tail> tails_;  // Empty where there are too few bursts to fit one.
};

}  // namespace weir::bench
