#include "bench/workload/bursts.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "bench/workload/distributions.h"
#include "bench/workload/trace.h"

namespace weir::bench {
namespace {

constexpr std::uint64_t kMostPieces = 500;  // Of one trace.
constexpr std::size_t kFewestFitted = 6;
constexpr std::size_t kMostFitted = 60;
constexpr double kMostStretch = 8;
constexpr double kUnfittedStretch = 2;

// What is believed of the shape before any burst is seen: 0 is an exponential tail.
constexpr double kUsualShape = 0.1;
constexpr double kShapeDeviation = 0.3;

// Zero if an excess lies beyond the distribution's end. Excesses are in units of their mean.
double tail_likelihood(std::span<const double> excesses, double shape, double scale) {
  double log_sum = 0;
  for (const double excess : excesses) {
    const double base = 1 + shape * excess / scale;
    if (base <= 0) return 0;
    log_sum += 1 - portable_log(scale) - (1 + 1 / shape) * portable_log(base);
  }
  const double surprise = (shape - kUsualShape) / kShapeDeviation;
  return portable_exp(std::max(log_sum - surprise * surprise / 2, -700.0));
}

}  // namespace

absl::StatusOr<Bursts> Bursts::find(const Workload& workload, Rates rates,
                                    const std::function<bool()>& keep_going) {
  Bursts bursts;
  for (const auto& trace : workload.traces) {
    if (absl::Status status = bursts.cut(*trace, workload, rates, keep_going); !status.ok()) {
      return status;
    }
  }
  std::vector<Piece>& pieces = bursts.pieces_;
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const Piece& a, const Piece& b) { return a.height > b.height; });
  bursts.per_sample_ = pieces.size() / workload.traces.size();
  const double least = pieces[std::min<std::size_t>(1, pieces.size() - 1)].height / 10;
  bursts.count_ = static_cast<std::size_t>(std::count_if(
      pieces.begin(), pieces.end(), [&](const Piece& piece) { return piece.height >= least; }));
  bursts.fit_tail();
  return bursts;
}

// A cut waits until even a slower consumer has caught up, so that a lull does not split a burst.
absl::Status Bursts::cut(const Trace& trace, const Workload& workload, Rates rates,
                         const std::function<bool()>& keep_going) {
  const double drain = sustained_drain_rate(workload, rates);
  const double slower = std::min(drain, (drain + trace.mean_rate()) / 2);
  double backlog = 0;
  double slower_backlog = 0;
  Piece piece{{.trace = &trace}};
  Trace::Cursor cursor(trace);
  TraceRow row;
  for (std::uint64_t read = 0; read < trace.rows(); ++read) {
    if (read % 65536 == 0 && !keep_going()) return absl::CancelledError("interrupted");
    const std::uint64_t position = cursor.position();
    const Duration before = row.time;
    if (!cursor.next(row)) return unreadable_trace();
    const double gap = to_seconds(row.time - before);
    backlog = std::max(0.0, backlog - gap * drain);
    slower_backlog = std::max(0.0, slower_backlog - gap * slower);
    if (slower_backlog == 0 && piece.excerpt.rows > trace.rows() / kMostPieces) {
      piece.excerpt.end = position;
      piece.excerpt.length = row.time - piece.excerpt.start;
      pieces_.push_back(piece);
      piece = {{.trace = &trace, .begin = position, .start = row.time}};
    }
    const double work = work_of(workload, row.bytes);
    backlog += work;
    slower_backlog += work;
    piece.height = std::max(piece.height, backlog);
    ++piece.excerpt.rows;
  }
  piece.excerpt.end = trace.size();
  const double to_drain = std::min(backlog / drain * 1e9, static_cast<double>(kLongestRun.count()));
  piece.excerpt.length =
      row.time - piece.excerpt.start + Duration(static_cast<Duration::rep>(to_drain));
  pieces_.push_back(piece);
  return absl::OkStatus();
}

// Weighs a grid of shapes and scales by how well each explains the highest bursts.
void Bursts::fit_tail() {
  redrawn_ = std::min(count_, kMostFitted);
  if (redrawn_ < kFewestFitted) return;
  std::vector<double> excesses;
  double mean = 0;
  for (std::size_t i = 0; i + 1 < redrawn_; ++i) {
    mean += excesses.emplace_back(pieces_[i].height - pieces_[redrawn_ - 1].height);
  }
  mean /= static_cast<double>(excesses.size());
  if (mean == 0) {
    redrawn_ = 0;  // All alike, so there is nothing to draw.
    return;
  }
  for (double& excess : excesses) excess /= mean;
  double total = 0;
  for (int tenths = -6; tenths < 10; ++tenths) {
    const double shape = (tenths + 0.5) / 10;
    for (int step = -30; step <= 20; ++step) {
      const double scale = portable_exp(step / 10.0);
      total += tail_likelihood(excesses, shape, scale);
      tails_.push_back({shape, scale * mean, total});
    }
  }
}

Excerpt Bursts::draw_burst(const Tail* tail, Random& random) const {
  if (tail == nullptr) {
    Excerpt burst = pieces_[random.below(redrawn_)].excerpt;
    burst.stretch = portable_exp((2 * random.unit() - 1) * portable_log(kUnfittedStretch));
    return burst;
  }
  const double excess =
      tail->scale / tail->shape * (portable_exp(tail->shape * draw_exponential(random)) - 1);
  const double height = pieces_[redrawn_ - 1].height + excess;
  const auto bursts = std::span(pieces_).first(redrawn_);
  const Piece& nearest =
      *std::min_element(bursts.begin(), bursts.end(), [&](const Piece& a, const Piece& b) {
        return std::abs(a.height - height) < std::abs(b.height - height);
      });
  Excerpt burst = nearest.excerpt;
  if (nearest.height > 0) burst.stretch = std::min(height / nearest.height, kMostStretch);
  return burst;
}

std::vector<Excerpt> Bursts::resample(Random& random) const {
  const Tail* tail = nullptr;
  if (!tails_.empty()) {
    const double target = random.unit() * tails_.back().cumulative_weight;
    tail = &*std::partition_point(tails_.begin(), tails_.end() - 1, [&](const Tail& each) {
      return each.cumulative_weight < target;
    });
  }
  std::vector<Excerpt> sample;
  sample.reserve(per_sample_);
  while (sample.size() < per_sample_) {
    const std::size_t drawn = random.below(pieces_.size());
    sample.push_back(drawn < redrawn_ ? draw_burst(tail, random) : pieces_[drawn].excerpt);
  }
  return sample;
}

}  // namespace weir::bench
