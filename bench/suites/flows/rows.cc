// What FlowQueue costs: in overload against a lock, and as its flows grow in number.
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/harness/registry.h"
#include "bench/stats/random.h"
#include "bench/suites/flows/contenders.h"
#include "bench/suites/queue/working.h"

namespace weir::bench {
namespace {

constexpr const char* kWeirFlows = "weir-flows";
constexpr const char* kLockedFlows = "absl-mutex-flows";

constexpr std::uint64_t kMessageBytes = 100;
constexpr FlowSetup kOverload{16, 3, 4096 * kMessageBytes, kMessageBytes};
constexpr std::uint64_t kWorkNs = 200;
constexpr std::uint64_t kConsumerWorkNs = 1000;
constexpr std::uint64_t kPushesPerPop = 4;

// What one thread has been answered. A message is its thread's index, above a serial number.
struct alignas(internal::kIsolationBytes) Witness {
  static constexpr int kSerialBits = 48;

  Witness(std::size_t index, std::size_t threads)
      : next(std::uint64_t{index} << kSerialBits), last_from(threads + kPadding) {}

  template <class Flows>
  void push(Flows& queue, std::size_t flow) {
    ++(queue.push(flow, ++next, kMessageBytes) ? accepted : rejected);
  }
  template <class Flows>
  bool pop(Flows& queue) {
    const std::optional<std::uint64_t> message = queue.pop();
    if (!message) return false;
    ++delivered;
    out_of_order += std::exchange(last_from[*message >> kSerialBits], *message) >= *message ? 1 : 0;
    return true;
  }

  static constexpr std::size_t kPadding = internal::kIsolationBytes / sizeof(std::uint64_t);
  std::uint64_t next;
  std::vector<std::uint64_t> last_from;
  std::uint64_t accepted = 0;
  std::uint64_t rejected = 0;
  std::uint64_t delivered = 0;
  std::uint64_t out_of_order = 0;
};

// Drains the queue, and holds its statistics against what the threads saw.
template <class Flows>
absl::StatusOr<Sample> audited(Sample sample, Flows& queue, const FlowSetup& setup,
                               const std::deque<Witness>& witnesses) {
  Stats told;
  for (std::size_t flow = 0; flow < setup.flows; ++flow) told += queue.stats(flow);
  Witness seen(0, witnesses.size());
  for (std::uint64_t i = 0; i <= told.count; ++i) seen.pop(queue);
  const std::uint64_t remaining = std::exchange(seen.delivered, 0);
  for (const Witness& each : witnesses) {
    for (const auto member :
         {&Witness::accepted, &Witness::rejected, &Witness::delivered, &Witness::out_of_order}) {
      seen.*member += each.*member;
    }
  }
  if (seen.out_of_order > 0) return absl::InternalError("a producer's messages changed order");
  if (remaining * kMessageBytes > setup.max_bytes) return absl::InternalError("passed its limit");
  if (seen.rejected != told.rejected || seen.delivered != told.delivered ||
      seen.accepted != seen.delivered + told.evicted + remaining) {
    return absl::InternalError(absl::StrCat(seen.accepted, " accepted, but ", seen.delivered,
                                            " delivered, ", told.evicted, " evicted and ",
                                            remaining, " left"));
  }
  sample.counters["accepted"] = static_cast<double>(seen.accepted);
  sample.counters["evicted"] = static_cast<double>(told.evicted);
  sample.counters["rejected"] = static_cast<double>(told.rejected);
  return sample;
}

// Of twenty messages, 17 have the lowest priority and one the highest. So the consumer keeps up
// with the higher two, and a push evicts rather than being refused, which would cost less.
std::size_t draw_flow(Random& random) {
  const std::uint64_t bits = random.next();
  const std::uint64_t twentieth = bits % 20;
  const std::uint64_t priority = twentieth < 17 ? 0 : twentieth < 19 ? 1 : 2;
  return priority + 3 * (priority == 0 ? (bits >> 32) % 6 : (bits >> 32) % 5);
}

struct NoFlows {
  [[gnu::noinline]] static bool push(std::size_t flow, std::uint64_t message,
                                     std::uint64_t /*bytes*/) {
    asm volatile("" : : "r"(flow), "r"(message));
    return true;
  }
  static std::optional<std::uint64_t> pop() { return std::nullopt; }
};

// A refusal is an answer here, so every push counts as made.
template <class Flows>
class FlowsPort final : public Port {
 public:
  FlowsPort(Flows& queue, Witness& witness, Random random, bool also_pops)
      : Port({}), queue_(queue), witness_(witness), random_(random), also_pops_(also_pops) {}

  std::uint64_t push(std::uint64_t /*count*/, bool /*persist*/) override {
    witness_.push(queue_, draw_flow(random_));
    if (also_pops_ && witness_.next % kPushesPerPop == 0) witness_.pop(queue_);
    return 1;
  }
  std::uint64_t pop(std::uint64_t /*count*/) override { return witness_.pop(queue_) ? 1 : 0; }
  std::uint64_t pairs(std::uint64_t count) override { return push(count, false) * pop(count); }

 private:
  Flows& queue_;
  Witness& witness_;
  Random random_;
  bool also_pops_;
};

// The time is what the queue adds to each push. Without a consumer, it includes a share of a pop.
template <class Flows>
absl::StatusOr<Sample> time_overload(const Trial& trial, const Placement& cpus, bool has_consumer) {
  const std::size_t threads = cpus.cpus.size();
  const Setup evicting{.overflow = Overflow::kDropOldest};
  const Traffic traffic{.pattern = Pattern::kPoll,
                        .setup = evicting,
                        .producers = threads - (has_consumer ? 1 : 0),
                        .consumers = has_consumer ? 1U : 0U,
                        .placement = cpus,
                        .work_ns = kWorkNs,
                        .consumer_work_ns = kConsumerWorkNs};
  Flows queue(kOverload);
  NoFlows none;
  std::deque<Witness> witnesses;
  std::deque<Witness> unheard;
  std::deque<FlowsPort<Flows>> ports;
  for (std::size_t i = 0; i < threads; ++i) {
    ports.emplace_back(queue, witnesses.emplace_back(i, threads), Random(trial.seed, i),
                       !has_consumer);
    unheard.emplace_back(i, threads);
  }
  Random filling(trial.seed, threads);
  while (witnesses[0].accepted * kMessageBytes <= kOverload.max_bytes) {
    witnesses[0].push(queue, draw_flow(filling));
  }
  absl::StatusOr<Sample> sample = time_working(
      traffic,
      {.at = [&](std::size_t seat) -> Port& { return ports[seat]; },
       .open_without_queue =
           [&](std::size_t seat) {
             return std::make_unique<FlowsPort<NoFlows>>(none, unheard[seat], filling, false);
           }},
      trial);
  if (!sample.ok()) return sample;
  sample->label = describe(cpus);
  return audited(*std::move(sample), queue, kOverload, witnesses);
}

// One thread pushes flat out into flows drawn at random, at one backlog however many there are.
absl::StatusOr<Sample> time_many(const Trial& trial, std::size_t flows, bool evicts) {
  constexpr std::uint64_t kBacklog = 32'768;
  const FlowSetup setup{flows, 1, kBacklog * kMessageBytes, kMessageBytes};
  WeirFlows queue(setup);
  std::deque<Witness> witnesses;
  Witness& witness = witnesses.emplace_back(0, 1);
  Random random(trial.seed, 0);
  const auto push = [&] { witness.push(queue, random.below(flows)); };
  for (std::uint64_t i = 0; i < kBacklog + (evicts ? 1 : 0); ++i) push();
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      if (!evicts) witness.pop(queue);
      push();
    }
    return count;
  });
  return audited(sample, queue, setup, witnesses);
}

void add_overload(Registry& registry) {
  Target target{.title = "FlowQueue: a push in overload against absl::Mutex, the worst case",
                .comparisons = {},
                .must = 0.9,
                .aim = 2};
  const auto add = [&](const std::string& threads, std::size_t count, bool has_consumer) {
    const std::string name = absl::StrCat("flows/overload/", threads, "/flows:16/work:", kWorkNs);
    const Placement cpus = registry.topology().place(count);
    const auto add_row = [&](const char* contender, Suites suites, auto time) {
      registry.add(Row{.case_name = name,
                       .contender = contender,
                       .suites = count == 2 ? suites : kFull,
                       .run = [=](const Trial& trial) { return time(trial, cpus, has_consumer); },
                       .slices = 2});
    };
    add_row(kWeirFlows, kGate | kSmoke, time_overload<WeirFlows>);
    add_row(kLockedFlows, kSmoke, time_overload<LockedFlows>);
    target.comparisons.push_back({name + "/" + kWeirFlows, name + "/" + kLockedFlows});
  };
  add("1p1c", 2, true);
  add("2t", 2, false);
  if (registry.topology().cpus().size() >= 4) add("3p1c", 4, true);
  registry.add(std::move(target));
}

void add_many(Registry& registry) {
  Target target{.title = "FlowQueue: cost at 10,000 flows, over that at 10",
                .comparisons = {},
                .bound = Bound::kAtMost,
                .must = 3,
                .aim = 1.5};
  for (const bool evicts : {false, true}) {
    const std::string stem = evicts ? "flows/evict/1p/flows:" : "flows/pair/1t/flows:";
    for (const std::size_t flows : {10U, 10'000U, 100'000U}) {
      registry.add(Row{.case_name = absl::StrCat(stem, flows),
                       .contender = kWeirFlows,
                       .suites = flows == 10 ? kGate | kSmoke : kFull,
                       .run = [=](const Trial& trial) { return time_many(trial, flows, evicts); },
                       .setup_seconds = 0.01 + static_cast<double>(flows) * 1e-6});
    }
    target.comparisons.push_back({stem + "10000/" + kWeirFlows, stem + "10/" + kWeirFlows});
  }
  registry.add(std::move(target));
}

void add_flow_rows(Registry& registry) {
  registry.describe(kWeirFlows, {.role = Role::kWeir,
                                 .has = "count limit, byte limit, priorities, weights",
                                 .lacks = "lock-freedom",
                                 .promises = "one-order byte-limit",
                                 .library = "weir-flows"});
  registry.describe(kLockedFlows, {.role = Role::kMutex,
                                   .has = "byte limit, priorities",
                                   .lacks = "more than 16 flows",
                                   .promises = "one-order byte-limit",
                                   .library = "absl-mutex-flows"});
  add_overload(registry);
  add_many(registry);
}

const RowSource kFlowRows(add_flow_rows);

}  // namespace
}  // namespace weir::bench
