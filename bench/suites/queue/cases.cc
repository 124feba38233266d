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
  std::uint64_t work_ns = 0;
  std::uint64_t consumer_work_ns = 0;
};

Shape pair(std::size_t threads) { return {"pair", Pattern::kPair, Overflow::kReject, threads}; }
Shape stream(std::size_t producers, std::size_t consumers, Overflow overflow = Overflow::kReject) {
  return {"stream", Pattern::kStream, overflow, producers, consumers};
}
Shape evict(std::size_t producers, std::size_t consumers = 0) {
  // A consumer that kept up would leave nothing to evict.
  return {"evict", Pattern::kEvict,           Overflow::kDropOldest, producers, consumers,
          0,       consumers > 0 ? 2000U : 0U};
}
Shape refuse(std::size_t producers, Overflow overflow = Overflow::kReject) {
  return {"refuse", Pattern::kRefuse, overflow, producers};
}

// The same on every host, so that hosts can be set side by side. A consumer works for a quarter as
// long as its producer, and so keeps up.
std::vector<Shape> working_shapes() {
  return {{"feed", Pattern::kFeed, Overflow::kReject, 1, 1, 200, 50},
          {"feed", Pattern::kFeed, Overflow::kReject, 1, 1, 1000, 250},
          {"poll", Pattern::kPoll, Overflow::kReject, 1, 1, 500, 125},
          {"drain", Pattern::kDrain, Overflow::kReject, 1, 1, 200, 0},
          {"overload", Pattern::kEvict, Overflow::kDropOldest, 2, 0, 200},
          {"overload", Pattern::kEvict, Overflow::kDropOldest, 2, 0, 1000},
          {"pair", Pattern::kPair, Overflow::kReject, 2, 0, 200},
          {"hand-off", Pattern::kHandOff, Overflow::kReject, 1, 1, 3000, 750}};
}

// Under kReject the consumer's work would let it take four times what is offered, and under
// kDropOldest a quarter of it.
Shape fan_in(std::size_t producers, Overflow overflow) {
  constexpr std::uint64_t kWorkNs = 1000;
  const std::uint64_t spacing_ns = kWorkNs / producers;
  return {"fan-in",
          Pattern::kFeed,
          overflow,
          producers,
          1,
          kWorkNs,
          overflow == Overflow::kReject ? spacing_ns / 4 : spacing_ns * 4};
}

class CaseList {
 public:
  explicit CaseList(const Topology& topology) : topology_(topology) {}

  // A case that is asked for twice is listed once, in the suites of both.
  Case& add(const Shape& shape, Suites suites, const std::string& variant = "",
            PayloadKind payload = PayloadKind::kWord, const std::string& own_payload = "") {
    const Setup setup{.overflow = shape.overflow, .payload = payload, .own_payload = own_payload};
    const Traffic traffic{.pattern = shape.pattern,
                          .setup = setup,
                          .producers = shape.producers,
                          .consumers = shape.consumers,
                          .placement = topology_.place(shape.producers + shape.consumers),
                          .work_ns = shape.work_ns,
                          .consumer_work_ns = shape.consumer_work_ns,
                          .starts_full = shape.overflow == Overflow::kDropOldest &&
                                         shape.pattern != Pattern::kEvictMany &&
                                         shape.pattern != Pattern::kEnqueue};
    const bool slow_consumer = shape.work_ns == 0 && shape.consumer_work_ns > 0;
    const std::string name =
        absl::StrCat(case_name(shape.family, traffic), slow_consumer ? "/slow-consumer" : "",
                     variant.empty() ? "" : "/", variant);
    Case*& found = by_name_[name];
    if (found == nullptr) found = &cases_.emplace_back(Case{name, traffic});
    found->suites |= suites;
    return *found;
  }

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] std::vector<Case> all() const { return {cases_.begin(), cases_.end()}; }

 private:
  const Topology& topology_;
  std::deque<Case> cases_;
  std::map<std::string, Case*> by_name_;
};

void add_headline(CaseList& list, const Shape& shape, Headline headline, Suites suites) {
  Case& added = list.add(shape, kQuick | suites);
  added.with_bare_peers = true;
  added.headline = headline;
}

void add_working(CaseList& list, const std::set<std::string>& own_payloads) {
  for (const Shape& shape : working_shapes()) {
    const bool brief = shape.work_ns == 200 && shape.pattern != Pattern::kDrain;
    add_headline(list, shape, Headline::kWorking, brief ? kGate | kSmoke : kFull);
  }
  for (const std::string& payload : own_payloads) {
    for (const Shape& shape : working_shapes()) {
      list.add(shape, kQuick | (shape.work_ns == 200 ? kGate | kSmoke : kFull), "",
               PayloadKind::kWord, payload);
    }
  }
  for (const PayloadKind payload : {PayloadKind::kLine, PayloadKind::kHeap}) {
    for (const Shape& shape : working_shapes()) list.add(shape, kFull, "", payload);
  }
}

void add_flat_out(CaseList& list) {
  const std::vector<Shape> shapes{pair(1), evict(1), pair(2), stream(1, 1), evict(2), evict(1, 1)};
  for (const Shape& shape : shapes) {
    const bool alone = shape.producers + shape.consumers == 1;
    add_headline(list, shape, alone ? Headline::kFlatOutAlone : Headline::kFlatOutContended,
                 kGate | kSmoke);
    for (const PayloadKind payload : {PayloadKind::kLine, PayloadKind::kHeap}) {
      list.add(shape, alone ? kGate : kFull, "", payload);
    }
  }
  // With fewer CPUs the producers would take turns, which measures one producer again.
  if (const std::size_t cpus = list.topology().cpus().size(); cpus > 2) {
    add_headline(list, stream(cpus - 1, 1), Headline::kFlatOutContended, kFull);
    add_headline(list, evict(cpus - 1, 1), Headline::kFlatOutContended, kFull);
  }
}

void add_overflow_costs(CaseList& list) {
  list.add({"enqueue", Pattern::kEnqueue, Overflow::kReject}, kQuick | kGate | kSmoke)
      .with_bare_peers = true;
  for (const Overflow overflow : {Overflow::kReject, Overflow::kDropIncoming}) {
    list.add(refuse(1, overflow), kQuick | kGate | kSmoke);
  }
  for (const Shape& shape : {refuse(1), refuse(1, Overflow::kDropIncoming), evict(1)}) {
    list.add(shape, kFull, "by-count").traffic.setup.max_bytes.reset();
    list.add(shape, kFull, "by-bytes").traffic.setup.max_count.reset();
  }
  list.add({"evict-many", Pattern::kEvictMany, Overflow::kDropOldest}, kGate | kSmoke)
      .traffic.setup.max_bytes = 4096 * Sizes().smallest;
  list.add(stream(1, 1, Overflow::kBlock), kQuick | kSmoke);
  list.add(stream(4, 4, Overflow::kBlock), kFull);
  list.add({"enqueue", Pattern::kGrowPast, Overflow::kGrow}, kQuick | kGate | kSmoke);
}

// What remains of the table of a push's cost, by strategy and number of producers.
void add_push_costs(CaseList& list) {
  const std::size_t cpus = list.topology().cpus().size();
  for (const std::size_t producers : std::set<std::size_t>{1, 2, cpus}) {
    const auto add = [&](Pattern pattern, Overflow overflow, const char* variant) {
      Case& added = list.add({"enqueue", pattern, overflow, producers}, kQuick, variant);
      added.weir_only = added.subject_only = true;
    };
    for (const Overflow overflow :
         {Overflow::kDropIncoming, Overflow::kDropOldest, Overflow::kBlock}) {
      add(Pattern::kEnqueue, overflow, "");
    }
    add(Pattern::kEnqueue, Overflow::kGrow, "within-limits");
    if (producers == 1) continue;
    add(Pattern::kEnqueue, Overflow::kReject, "");
    add(Pattern::kGrowPast, Overflow::kGrow, "");
    list.add(refuse(producers), kQuick);
    list.add(refuse(producers, Overflow::kDropIncoming), kQuick);
  }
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
    list.add(evict(threads - 1, 1), kFull);
    if (threads < 3) continue;
    list.add(fan_in(threads - 1, Overflow::kReject), suites);
    list.add(fan_in(threads - 1, Overflow::kDropOldest), suites);
  }
  const Shape ping_pong{"pingpong", Pattern::kPingPong, Overflow::kReject, 1, 1};
  if (cpus > 1) list.add(ping_pong, kSmoke).with_bare_peers = true;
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
      add(stream(side, side), shards, keys, shards == 4 ? kSmoke : kFull);
    }
  }
  add(evict(1), 1, Keys::kOwn, kQuick | kGate);
  add(evict(2), 2, Keys::kOwn, kQuick);
}

void add_features(CaseList& list) {
  Case& declared = list.add(stream(1, 1), kGate | kSmoke, "declared");
  declared.traffic.setup.spsc = true;
  declared.with_bare_peers = true;
  Case& batches = list.add(stream(1, 1), kGate | kSmoke, "batch:64");
  batches.traffic.setup.batches = true;
  batches.with_bare_peers = true;
  for (const Shape& shape : {pair(1), stream(1, 1)}) {
    const Suites suites = shape.pattern == Pattern::kPair ? kQuick | kGate | kSmoke : kFull;
    Case& pooled = list.add(shape, suites, "pool");
    Case& expiring = list.add(shape, suites, "ttl");
    pooled.traffic.setup.pool = expiring.traffic.setup.ttl = true;
    pooled.weir_only = expiring.weir_only = true;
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

std::string case_name(const std::string& family, const Traffic& traffic) {
  const Setup& setup = traffic.setup;
  const std::string payload = !setup.own_payload.empty()            ? setup.own_payload
                              : setup.payload == PayloadKind::kWord ? "8B"
                              : setup.payload == PayloadKind::kLine ? "64B"
                                                                    : "heap";
  return absl::StrCat(
      family, "/", std::string(to_string(setup.overflow)), "/", traffic.producers,
      traffic.pattern == Pattern::kPair || traffic.pattern == Pattern::kCrowded ? "t" : "p",
      traffic.consumers > 0 ? absl::StrCat(traffic.consumers, "c") : "", "/", payload,
      traffic.work_ns > 0 ? absl::StrCat("/work:", traffic.work_ns) : "");
}

std::vector<Case> queue_cases(const Topology& topology, const std::set<std::string>& own_payloads) {
  CaseList list(topology);
  add_working(list, own_payloads);
  add_flat_out(list);
  add_overflow_costs(list);
  add_push_costs(list);
  add_scaling(list);
  add_shards(list);
  add_features(list);
  return list.all();
}

}  // namespace weir::bench
