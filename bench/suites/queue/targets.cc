#include <string>
#include <vector>

#include "bench/suites/queue/cases.h"

namespace weir::bench {
namespace {

Comparison against(const std::string& name, const std::string& contender) {
  return {name + "/weir", name + "/" + contender};
}

std::vector<Comparison> contended(const std::string& ending, const std::string& contender) {
  std::vector<Comparison> six;
  for (const char* name :
       {"pair/reject/2t", "stream/reject/1p1c", "stream/reject/4p4c", "evict/drop-oldest/2p",
        "evict/drop-oldest/8p", "evict/drop-oldest/1p1c"}) {
    six.push_back(against(name + ending, contender));
  }
  return six;
}

// Each of these rows, against weir's own with `leases` off.
std::vector<Comparison> against_unleased(std::vector<Comparison> comparisons) {
  for (Comparison& each : comparisons) each.baseline = case_of(each.row) + "/unleased/weir";
  return comparisons;
}

void add_speed_targets(std::vector<Target>& all) {
  const std::string pair = "pair/reject/1t/8B";
  const std::string declared = "stream/reject/1p1c/8B/declared";
  const std::string batches = "stream/reject/1p1c/8B/batch:64";
  const auto at_least = [&all](const char* title, std::vector<Comparison> comparisons,
                               std::optional<double> must, std::optional<double> aim = {},
                               Combine combine = Combine::kWorst) {
    all.push_back({title, std::move(comparisons), Bound::kAtLeast, must, aim, combine});
  };
  at_least("six contended cases, geometric mean", contended("/8B", kBestPeer), 2.5, 5,
           Combine::kGeometricMean);
  at_least("the worst of those six", contended("/8B", kBestPeer), 1.3, 3);
  at_least("pair, one thread", {against(pair, kBestPeer)}, 1.3);
  at_least("pair, one thread, against the bare Vyukov ring", {against(pair, "vyukov-bare")}, {}, 1);
  at_least("evict, one thread", {against("evict/drop-oldest/1p/8B", kBestPeer)}, 1, 1.5);
  at_least("refusal, two threads", {against("refuse/reject/2p/8B", kBestPeer)}, 1, 2);
  at_least("two producers on their own shards, against one",
           {{"shards/drop-oldest/2p/8B/shards:2/own/weir",
             "shards/drop-oldest/1p/8B/shards:1/own/weir"}},
           1.8, 2);
  at_least("declared 1P1C, against the bare Vyukov ring", {against(declared, "vyukov-bare")}, 1);
  at_least("declared 1P1C, against bare ReaderWriterQueue",
           {against(declared, "readerwriterqueue-bare")}, {}, 1);
  at_least("batches of 64, against single calls",
           {{batches + "/weir", "stream/reject/1p1c/8B/weir"}}, 2);
  at_least("batches of 64, against moodycamel's bare bulk calls",
           {against(batches, "moodycamel-bare")}, {}, 1);
  at_least("with think time, the worst of the six", contended("/8B/think", kBestPeer), 1);
  at_least("64-byte payloads, geometric mean of the six", contended("/64B", kBestPeer), 1, {},
           Combine::kGeometricMean);
  at_least("heap payloads, geometric mean of the six", contended("/heap", kBestPeer), 1, {},
           Combine::kGeometricMean);
  at_least("the six against weir without leases, geometric mean",
           against_unleased(contended("/8B", "")), {}, 1, Combine::kGeometricMean);
  at_least("one thread against weir without leases, geometric mean",
           against_unleased({against(pair, ""), against("evict/drop-oldest/1p/8B", "")}), {}, 1,
           Combine::kGeometricMean);
}

void add_cost_targets(std::vector<Target>& all) {
  all.push_back({.title = "smallest share of two producers",
                 .comparisons = {{"pair/reject/2t/8B/weir"}, {"evict/drop-oldest/2p/8B/weir"}},
                 .must = 0.3,
                 .metric = "min_producer_share"});
  all.push_back({.title = "p99.9 of a push over the best mutex's, the worst of the six",
                 .comparisons = contended("/8B", kBestMutex),
                 .bound = Bound::kAtMost,
                 .must = 1,
                 .metric = "p999_ns"});
  all.push_back({.title = "cost with a pool that has room",
                 .comparisons = {{"pair/reject/1t/8B/pool/weir", "pair/reject/1t/8B/weir"},
                                 {"stream/reject/1p1c/8B/pool/weir", "stream/reject/1p1c/8B/weir"}},
                 .bound = Bound::kAtMost,
                 .must = 1.25});
  for (const std::string stem : {"backlog/grow/1t/8B/queued:", "fill/grow/1p/8B/queued:"}) {
    const std::string family = stem.substr(0, stem.find('/'));
    all.push_back({.title = family + ": cost at 10 million queued, over that at 100,000",
                   .comparisons = {{stem + "10000000/weir", stem + "100000/weir"}},
                   .bound = Bound::kAtMost,
                   .must = 1.25});
  }
}

}  // namespace

std::vector<Target> queue_targets() {
  std::vector<Target> all;
  add_speed_targets(all);
  add_cost_targets(all);
  return all;
}

}  // namespace weir::bench
