#include "bench/suites/queue/rows.h"

#include <memory>

#include "absl/strings/str_cat.h"
#include "bench/harness/floors.h"
#include "bench/suites/queue/curves.h"

namespace weir::bench {
namespace {

bool takes_part(const Contender& contender, const Case& contest) {
  const Traffic& traffic = contest.traffic;
  const Role role = contender.guarantees.role;
  const bool producers_remove =
      traffic.producers_pop() || traffic.setup.overflow == Overflow::kDropOldest;
  const std::size_t removers = traffic.consumers + (producers_remove ? traffic.producers : 0);
  return contender.can_run(traffic.setup) &&
         (role == Role::kWeir || !contest.weir_only || contest.subject_only) &&
         (role != Role::kBare || contest.with_bare_peers) &&
         (!contender.single_producer || traffic.producers == 1) &&
         (!contender.single_consumer || removers <= 1);
}

// Targets still hold weir to a queue whose order slips only when a thread stalls.
Promises promises_of(const Contender& contender) {
  return contender.promises & ~(contender.keeps_order ? 0 : kOneOrder);
}

Promises promises_in(const Setup& setup, const Contender& contender) {
  const bool waits = contender.waits_to_evict && setup.overflow == Overflow::kDropOldest;
  return promises_of(contender) & ~(waits ? kLockFree : 0);
}

Guarantees description_of(const Contender& contender) {
  Guarantees described = contender.guarantees;
  for (const auto& [promise, name] : kPromiseNames) {
    if ((promises_of(contender) & promise) == 0) continue;
    absl::StrAppend(&described.promises, described.promises.empty() ? "" : " ", std::string(name));
  }
  described.groups = groups_of(contender);
  described.library = contender.library.empty() ? contender.name : contender.library;
  return described;
}

unsigned slices_of(const Traffic& traffic) {
  // A stall needs many of the scheduler's turns to show.
  if (traffic.pattern == Pattern::kCrowded) return 8;
  // A low rate gives few messages, and the highest percentile needs 10,000.
  if (traffic.setup.sleeps) return traffic.rate < 5'000 ? 16 : 4;
  if (traffic.pattern == Pattern::kPaced) return traffic.rate < 1'000'000 ? 16 : 2;
  // Threads that share a CPU need several of the scheduler's turns each.
  if (traffic.placement.oversubscribed) return 4;
  // The loop is timed three ways.
  return traffic.work_ns > 0 && traffic.pattern != Pattern::kHandOff ? 2 : 1;
}

void add_floors(Registry& registry) {
  registry.describe("hardware", {.has = "no queue: what the processor itself charges"});
  registry.add(Row{"floor/uncontended-cas", "hardware", kQuick | kSmoke,
                   [](const Trial& trial) { return time_uncontended_cas(trial.duration); }});
  for (const Placement& pair : registry.topology().pairs()) {
    registry.add(
        Row{"floor/cache-line-crossing/" + pair.name, "hardware", kQuick,
            [pair](const Trial& trial) { return time_cache_line_crossing(pair, trial.duration); }});
  }
}

void add_queue_rows(Registry& registry) {
  const std::vector<Case> cases = queue_cases(registry.topology(), own_payloads());
  for (const Case& contest : cases) add_case(registry, contest);
  for (const Case& contest : curve_cases(registry.topology())) add_case(registry, contest);
  add_floors(registry);
  for (Target& target : queue_targets(cases, all_contenders())) registry.add(std::move(target));
}

const RowSource kQueueRows(add_queue_rows, 0);

}  // namespace

const std::vector<Contender>& all_contenders() {
  static const std::vector<Contender> kAll = ContenderSource::collect();
  return kAll;
}

std::set<std::string> own_payloads() {
  std::set<std::string> names;
  for (const Contender& each : all_contenders()) {
    if (!each.own_payload.empty()) names.insert(each.own_payload);
  }
  return names;
}

bool add_row(Registry& registry, const Case& contest, const Contender& contender) {
  if (!takes_part(contender, contest)) return false;
  const auto traffic = std::make_shared<const Traffic>(contest.traffic);
  registry.describe(contender.name, description_of(contender));
  const bool ours = contender.guarantees.role == Role::kWeir;
  registry.add(Row{
      .case_name = contest.name,
      .contender = contender.name,
      .suites = ours ? contest.suites : contest.suites & ~kGate,
      .run = [traffic,
              &contender](const Trial& trial) { return run_traffic(*traffic, contender, trial); },
      .slices = slices_of(*traffic),
      .setup_seconds = traffic->pattern == Pattern::kHighestRate
                           ? 0.1
                           : static_cast<double>(traffic->backlog) * 4e-8,
      .only_as_subject = contest.subject_only});
  return true;
}

void add_case(Registry& registry, const Case& contest, Promises needed) {
  for (const Contender& contender : all_contenders()) {
    if ((promises_in(contest.traffic.setup, contender) & needed) == needed)
      add_row(registry, contest, contender);
  }
}

}  // namespace weir::bench
