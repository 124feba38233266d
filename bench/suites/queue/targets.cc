#include <algorithm>
#include <string>
#include <vector>

#include "bench/suites/queue/cases.h"

namespace weir::bench {
namespace {

// The peers that keep one order between producers, of which a target takes the best in each case.
constexpr const char* kOrdered = "@ordered";

constexpr const char* kLanes = "weir-lanes";

// `subject` against `baseline`, in each case that `chosen` accepts.
template <class Chosen>
std::vector<Comparison> compare(const std::vector<Case>& cases, const char* subject,
                                const char* baseline, Chosen chosen) {
  std::vector<Comparison> all;
  for (const Case& each : cases) {
    if (chosen(each)) all.push_back({each.name + "/" + subject, each.name + "/" + baseline});
  }
  return all;
}

bool is_working(const Case& each) { return each.headline == Headline::kWorking; }
bool is_contended(const Case& each) { return each.headline == Headline::kFlatOutContended; }
bool is_headline(const Case& each) { return each.headline != Headline::kNone; }
bool is_flat_out(const Case& each) { return is_headline(each) && !is_working(each); }
bool times_a_push(const Case& each) {
  return is_working(each) && each.traffic.pattern != Pattern::kHandOff;
}
bool has_peers(const Case& each) { return !each.weir_only; }

Target mean(std::string title, std::vector<Comparison> comparisons, std::optional<double> must = {},
            std::optional<double> aim = 1) {
  return {std::move(title),       std::move(comparisons), Bound::kAtLeast, must, aim,
          Combine::kGeometricMean};
}

Target worst(std::string title, std::vector<Comparison> comparisons, double must, double aim) {
  return {std::move(title), std::move(comparisons), Bound::kAtLeast, must, aim};
}

Target tail(std::string title, std::vector<Comparison> comparisons, double must) {
  return {.title = std::move(title),
          .comparisons = std::move(comparisons),
          .bound = Bound::kAtMost,
          .must = must,
          .aim = 1,
          .metric = "p999_ns"};
}

void add_queue_targets(const std::vector<Case>& cases, std::vector<Target>& all) {
  const auto weir = [&](const char* baseline, auto chosen) {
    return compare(cases, "weir", baseline, chosen);
  };
  all.push_back(mean("eight working cases, geometric mean", weir(kOrdered, is_working), 1, 1.5));
  all.push_back(worst("the worst of those eight", weir(kOrdered, is_working), 0.4, 0.9));
  all.push_back(tail("p99.9 of a push over the best lock's, the worst working case",
                     weir(kBestMutex, times_a_push), 1.5));
  all.push_back(mean("flat out, against the best ordered peer, geometric mean",
                     weir(kOrdered, is_flat_out), 0.75, 1.2));
  all.push_back(
      mean("all those cases against every peer, geometric mean", weir(kBestPeer, is_headline)));
  all.push_back(mean("all cases of the full suite against every peer, geometric mean",
                     weir(kBestPeer, has_peers)));
  all.back().full_suite_only = true;
}

void add_lane_targets(const std::vector<Case>& cases, std::vector<Target>& all) {
  const auto lanes = [&](auto chosen) { return compare(cases, kLanes, kBestPeer, chosen); };
  all.push_back(mean("LaneQueue: eight working cases, geometric mean", lanes(is_working), 2, 5));
  all.push_back(worst("LaneQueue: the worst of those eight", lanes(is_working), 0.7, 1));
  const auto carrying = [&](PayloadKind payload) {
    return lanes([payload](const Case& each) {
      return each.traffic.work_ns > 0 && each.traffic.setup.payload == payload;
    });
  };
  all.push_back(mean("LaneQueue: those eight with 64-byte payloads, geometric mean",
                     carrying(PayloadKind::kLine), 1.3, 3));
  all.push_back(mean("LaneQueue: those eight with heap payloads, geometric mean",
                     carrying(PayloadKind::kHeap), 1.3, 3));
  all.push_back(tail("LaneQueue: p99.9 of a push over the best peer's, the worst working case",
                     lanes(times_a_push), 2));
  all.push_back(
      mean("LaneQueue: flat out, contended, geometric mean", lanes(is_contended), 1.5, 3));
  all.push_back(mean("LaneQueue: working and flat-out cases, geometric mean", lanes(is_headline)));
}

void add_cost_targets(std::vector<Target>& all) {
  all.push_back({.title = "smallest share of two producers",
                 .comparisons = {{"pair/reject/2t/8B/weir"}, {"evict/drop-oldest/2p/8B/weir"}},
                 .must = 0.3,
                 .metric = "min_producer_share"});
  for (const std::string stem : {"backlog/grow/1t/8B/queued:", "fill/grow/1p/8B/queued:"}) {
    const std::string family = stem.substr(0, stem.find('/'));
    all.push_back({.title = family + ": cost at 10 million queued, over that at 100,000",
                   .comparisons = {{stem + "10000000/weir", stem + "100000/weir"}},
                   .bound = Bound::kAtMost,
                   .must = 1.25,
                   .full_suite_only = true});
  }
}

}  // namespace

std::vector<Target> queue_targets(const std::vector<Case>& cases,
                                  const std::vector<Contender>& contenders) {
  std::vector<Target> all;
  add_queue_targets(cases, all);
  if (std::any_of(contenders.begin(), contenders.end(),
                  [](const Contender& each) { return each.name == kLanes; })) {
    add_lane_targets(cases, all);
  }
  add_cost_targets(all);
  return all;
}

std::string groups_of(const Contender& contender) {
  const bool ordered = (contender.promises & kOneOrder) != 0;
  return is_peer(contender.guarantees.role) && ordered ? kOrdered : "";
}

}  // namespace weir::bench
