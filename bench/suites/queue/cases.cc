#include "bench/suites/queue/cases.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"

namespace weir::bench {
namespace {

struct Shape {
  const char* family;
  Pattern pattern;
  Overflow overflow;
  std::size_t producers = 1;
  std::size_t consumers = 0;
};

Shape pair(std::size_t threads) { return {"pair", Pattern::kPair, Overflow::kReject, threads}; }
Shape stream(std::size_t producers, std::size_t consumers, Overflow overflow = Overflow::kReject) {
  return {"stream", Pattern::kStream, overflow, producers, consumers};
}
Shape evict(std::size_t producers, std::size_t consumers = 0) {
  return {"evict", Pattern::kEvict, Overflow::kDropOldest, producers, consumers};
}
Shape refuse(std::size_t producers, Overflow overflow = Overflow::kReject) {
  return {"refuse", Pattern::kRefuse, overflow, producers};
}

// The same on every host, so that hosts can be set side by side.
std::vector<Shape> headline_shapes() {
  return {pair(1), pair(2), stream(1, 1), stream(4, 4), evict(1), evict(2), evict(8), evict(1, 1)};
}

class CaseList {
 public:
  explicit CaseList(const Topology& topology) : topology_(topology) {}

  // A case that is asked for twice is listed once, in the suites of both.
  Case& add(const Shape& shape, Suites suites, const std::string& variant = "",
            PayloadKind payload = PayloadKind::kWord) {
    const std::string name = name_of(shape, payload, variant);
    Case*& found = by_name_[name];
    if (found == nullptr) {
      found = &cases_.emplace_back(
          Case{name,
               {.pattern = shape.pattern,
                .setup = {.overflow = shape.overflow, .payload = payload},
                .producers = shape.producers,
                .consumers = shape.consumers,
                .placement = topology_.place(shape.producers + shape.consumers)}});
    }
    found->suites |= suites;
    return *found;
  }

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] std::vector<Case> all() const { return {cases_.begin(), cases_.end()}; }

 private:
  static std::string name_of(const Shape& shape, PayloadKind payload, const std::string& variant) {
    const char* const size = payload == PayloadKind::kWord   ? "8B"
                             : payload == PayloadKind::kLine ? "64B"
                                                             : "heap";
    return absl::StrCat(shape.family, "/", std::string(to_string(shape.overflow)), "/",
                        shape.producers, shape.pattern == Pattern::kPair ? "t" : "p",
                        shape.consumers > 0 ? absl::StrCat(shape.consumers, "c") : "", "/", size,
                        variant.empty() ? "" : "/", variant);
  }

  const Topology& topology_;
  std::deque<Case> cases_;
  std::map<std::string, Case*> by_name_;
};

void add_headlines(CaseList& list) {
  for (const Shape& shape : headline_shapes()) {
    const bool small = shape.producers + shape.consumers <= 2;
    list.add(shape, kQuick | (small ? kGate | kSmoke : kFull)).with_bare_peers = true;
  }
  for (const Shape& shape : headline_shapes()) {
    const Suites quick = shape.pattern == Pattern::kStream && shape.producers == 1 ? kQuick : kFull;
    const Suites gate = shape.producers + shape.consumers == 1 ? kGate : kFull;
    if (gate == kFull) list.add(shape, quick, "think").traffic.think = true;
    list.add(shape, quick | gate, "", PayloadKind::kLine);
    list.add(shape, quick | gate, "", PayloadKind::kHeap);
  }
}

void add_overflow_costs(CaseList& list) {
  list.add({"enqueue", Pattern::kEnqueue, Overflow::kReject}, kQuick | kGate | kSmoke)
      .with_bare_peers = true;
  for (const Overflow overflow : {Overflow::kReject, Overflow::kDropIncoming}) {
    list.add(refuse(1, overflow), kQuick | kGate | kSmoke);
    list.add(refuse(2, overflow), overflow == Overflow::kReject ? kQuick : kFull);
  }
  for (const Shape& shape : {refuse(1), refuse(1, Overflow::kDropIncoming), evict(1)}) {
    const Suites suites = shape.pattern == Pattern::kEvict ? kQuick : kFull;
    list.add(shape, suites, "by-count").traffic.setup.max_bytes.reset();
    list.add(shape, suites, "by-bytes").traffic.setup.max_count.reset();
  }
  list.add({"evict-many", Pattern::kEvictMany, Overflow::kDropOldest}, kQuick | kGate | kSmoke)
      .traffic.setup.max_bytes = 4096 * Sizes().smallest;
  list.add(stream(1, 1, Overflow::kBlock), kQuick | kSmoke);
  list.add(stream(4, 4, Overflow::kBlock), kFull);
  list.add({"enqueue", Pattern::kGrowPast, Overflow::kGrow}, kQuick | kGate | kSmoke);
}

void add_scaling(CaseList& list) {
  std::vector<std::size_t> counts = list.topology().thread_counts();
  const std::size_t cpus = list.topology().cpus().size();
  counts.push_back(std::min<std::size_t>(4 * cpus, 512));  // Oversubscribed.
  for (const std::size_t threads : counts) {
    const Suites suites = threads == cpus ? kQuick : kFull;
    list.add(pair(threads), suites);
    list.add(evict(threads), suites);
    if (threads < 2) continue;
    list.add(stream(threads / 2, threads / 2), suites);
    list.add(stream(threads - 1, 1), kFull);
    list.add(stream(1, threads - 1), kFull);
  }
  const Shape ping_pong{"pingpong", Pattern::kPingPong, Overflow::kReject, 1, 1};
  if (cpus > 1) list.add(ping_pong, kQuick | kSmoke).with_bare_peers = true;
  for (const Placement& placement : list.topology().pairs()) {
    for (const Shape& shape : {pair(2), stream(1, 1), ping_pong}) {
      list.add(shape, kFull, placement.name).traffic.placement = placement;
    }
  }
}

void add_shards(CaseList& list) {
  const auto add = [&list](const Shape& shape, std::size_t shards, Keys keys, Suites suites) {
    const char* const spread = keys == Keys::kEven ? "even" : keys == Keys::kOwn ? "own" : "skewed";
    Shape sharded = shape;
    sharded.family = "shards";
    Case& added = list.add(sharded, suites, absl::StrCat("shards:", shards, "/", spread));
    added.traffic.setup.shards = shards;
    added.traffic.keys = keys;
    added.weir_only = keys == Keys::kOwn;
  };
  const std::size_t side = std::clamp<std::size_t>(list.topology().cpus().size() / 2, 1, 64);
  for (const Keys keys : {Keys::kEven, Keys::kSkewed}) {
    for (const std::size_t shards : {1U, 2U, 4U, 8U, 16U}) {
      add(stream(side, side), shards, keys, shards == 4 ? kQuick | kSmoke : kFull);
    }
  }
  add(evict(1), 1, Keys::kOwn, kQuick | kGate);
  add(evict(2), 2, Keys::kOwn, kQuick);
}

void add_features(CaseList& list) {
  Case& declared = list.add(stream(1, 1), kQuick | kGate | kSmoke, "declared");
  declared.traffic.setup.spsc = true;
  declared.with_bare_peers = true;
  Case& batches = list.add(stream(1, 1), kQuick | kGate | kSmoke, "batch:64");
  batches.traffic.setup.batches = true;
  batches.with_bare_peers = true;
  for (const Shape& shape : {pair(1), stream(1, 1)}) {
    const Suites suites = shape.pattern == Pattern::kPair ? kQuick | kGate | kSmoke : kFull;
    list.add(shape, suites, "pool").traffic.setup.pool = true;
    list.add(shape, suites, "ttl").traffic.setup.ttl = true;
  }
  for (const Shape& shape : headline_shapes()) {
    const bool alone = shape.producers + shape.consumers == 1;
    Case& added = list.add(shape, alone ? kQuick | kGate : kFull, "unleased");
    added.traffic.setup.leases = false;
    added.weir_only = true;
  }
  for (const std::uint64_t backlog : {100'000U, 1'000'000U, 10'000'000U}) {
    for (const Shape& shape : {Shape{"backlog", Pattern::kPair, Overflow::kGrow},
                               Shape{"fill", Pattern::kFillDrain, Overflow::kGrow}}) {
      Case& added = list.add(shape, kFull, absl::StrCat("queued:", backlog));
      added.traffic.backlog = backlog;
      added.weir_only = true;
    }
  }
}

}  // namespace

std::vector<Case> queue_cases(const Topology& topology) {
  CaseList list(topology);
  add_headlines(list);
  add_overflow_costs(list);
  add_scaling(list);
  add_shards(list);
  add_features(list);
  return list.all();
}

}  // namespace weir::bench
