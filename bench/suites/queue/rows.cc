// Crosses the queue's cases with the contenders that can run them, and adds the hardware's floors.
#include <memory>

#include "bench/harness/floors.h"
#include "bench/suites/queue/cases.h"

namespace weir::bench {
namespace {

bool takes_part(const Contender& contender, const Case& contest) {
  const Role role = contender.guarantees.role;
  return contender.can_run(contest.traffic.setup) && (role == Role::kWeir || !contest.weir_only) &&
         (role != Role::kBare || contest.with_bare_peers);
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
  static const std::vector<Contender> kContenders = ContenderSource::collect();
  for (const Contender& contender : kContenders)
    registry.describe(contender.name, contender.guarantees);
  for (const Case& contest : queue_cases(registry.topology())) {
    const auto traffic = std::make_shared<const Traffic>(contest.traffic);
    for (const Contender& contender : kContenders) {
      if (!takes_part(contender, contest)) continue;
      Suites suites = contender.full_suite_only ? kFull : contest.suites;
      if (contender.guarantees.role != Role::kWeir) suites &= ~kGate;
      registry.add(
          Row{.case_name = contest.name,
              .contender = contender.name,
              .suites = suites,
              .run = [traffic, &contender](
                         const Trial& trial) { return run_traffic(*traffic, contender, trial); },
              // Threads that share a CPU need several of the scheduler's turns each.
              .slices = traffic->placement.oversubscribed ? 3U : 1U,
              .setup_seconds = static_cast<double>(traffic->backlog) * 4e-8});
    }
  }
  add_floors(registry);
  for (Target& target : queue_targets()) registry.add(std::move(target));
}

const RowSource kQueueRows(add_queue_rows, 0);

}  // namespace
}  // namespace weir::bench
