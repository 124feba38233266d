// What FlowQueue costs: in overload against a lock, and as its flows grow in number.
#include <algorithm>
#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/harness/registry.h"
#include "bench/harness/team.h"
#include "bench/harness/work.h"
#include "bench/suites/flows/contenders.h"

namespace weir::bench {
namespace {

constexpr const char* kWeirFlows = "weir-flows";
constexpr const char* kLockedFlows = "absl-mutex-flows";

constexpr std::uint64_t kMessageBytes = 100;
constexpr FlowSetup kOverload{16, 3, 4096 * kMessageBytes, kMessageBytes};
constexpr std::uint64_t kWorkNs = 200;
constexpr std::uint64_t kConsumerWorkNs = 1000;
constexpr std::uint64_t kPushesPerPop = 4;
constexpr std::uint64_t kLapCalls = 256;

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
  void pop(Flows& queue) {
    const std::optional<std::uint64_t> message = queue.pop();
    if (!message) return;
    ++delivered;
    out_of_order += std::exchange(last_from[*message >> kSerialBits], *message) >= *message ? 1 : 0;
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

// Nanoseconds for each push with its work, in the median lap, which no interrupt fell into.
template <class Flows>
double time_laps(Flows& queue, Witness& witness, Work& work, Random& random, bool also_pops,
                 Window window) {
  std::vector<Ticks> laps;
  for (Ticks start = fenced_ticks(); laps.empty() || start < window.end; start = fenced_ticks()) {
    work.rewind();
    for (std::uint64_t call = 1; call <= kLapCalls; ++call) {
      work.run();
      witness.push(queue, draw_flow(random));
      if (also_pops && call % kPushesPerPop == 0) witness.pop(queue);
    }
    if (start >= window.begin) laps.push_back(fenced_ticks() - start);
  }
  std::ranges::sort(laps);
  return to_nanoseconds(laps[laps.size() / 2]) / kLapCalls;
}

// The time is what the queue adds to each push. Without a consumer, it includes a share of a pop.
template <class Flows>
absl::StatusOr<Sample> time_overload(const Trial& trial, const Placement& cpus, bool has_consumer) {
  const std::size_t threads = cpus.cpus.size();
  const std::size_t producers = threads - (has_consumer ? 1 : 0);
  Flows queue(kOverload);
  std::deque<Witness> witnesses;
  for (std::size_t i = 0; i < threads; ++i) witnesses.emplace_back(i, threads);
  Random filling(trial.seed, threads);
  while (witnesses[0].accepted * kMessageBytes <= kOverload.max_bytes) {
    witnesses[0].push(queue, draw_flow(filling));
  }
  std::vector<double> added_ns(producers);
  run_team(cpus, trial.duration, [&](std::size_t index, const Window& window) {
    Random random(trial.seed, index);
    Work work(index < producers ? kWorkNs : kConsumerWorkNs, random);
    const Ticks three_quarters = window.end - (window.end - window.begin) / 4;
    if (index == producers) {
      for (; ticks() < three_quarters; work.run()) witnesses[index].pop(queue);
      return;
    }
    added_ns[index] = time_laps(queue, witnesses[index], work, random, !has_consumer,
                                {window.begin, three_quarters});
    NoFlows none;
    Witness unheard(index, threads);
    added_ns[index] -= time_laps(none, unheard, work, random, false, {0, window.end});
  });
  Sample sample{.label = describe(cpus)};
  for (std::size_t i = 0; i < producers; ++i) {
    const std::uint64_t pushes = witnesses[i].accepted + witnesses[i].rejected;
    sample.operations += pushes;
    sample.seconds += static_cast<double>(pushes) * std::max(added_ns[i], 1.0) / 1e9;
  }
  return audited(sample, queue, kOverload, witnesses);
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
