// The programs that the checks run. Each draws its details from the execution's seed.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/engine/checks/audited_queue.h"
#include "tests/engine/checks/simulator.h"

namespace weir::test {

struct Program {
  std::string name;
  std::function<std::unique_ptr<sim::Scenario>()> make;
  std::uint64_t executions = 0;  // For each step of its call, if it stops inside one.
  bool stops = false;
};

const std::vector<Program>& all_programs();
// One thread stops inside a push or a pop of the negative control.
Program stopped_in_a_ring(bool pushes);

// The rest is for the files that define programs.

inline constexpr std::array kFamilies{Family::kQueue, Family::kLanes, Family::kRecords,
                                      Family::kShards, Family::kFlows};

void add_part_programs(std::vector<Program>& programs);
void add_racing_programs(std::vector<Program>& programs);
void add_stopping_programs(std::vector<Program>& programs);
void add_waiting_programs(std::vector<Program>& programs);

std::string name_of(Family family);

// `AnyScenario` is made of the family and the arguments.
template <class AnyScenario, class... Arguments>
Program program_of(const std::string& name, Family family, std::uint64_t executions,
                   Arguments... arguments) {
  return {name + "_" + name_of(family),
          [=] { return std::make_unique<AnyScenario>(family, arguments...); }, executions,
          AnyScenario::kStops};
}

template <class Value, std::size_t kCount>
Value any_of(const std::array<Value, kCount>& values) {
  return values[sim::random(kCount)];
}

// A lane gets a lot only while there is room to spare, so some limits are not tiny.
Options options_for(Overflow overflow);
Options any_options();

enum class Move {
  kPush,
  kPushBatch,
  kPop,
  kPopBatch,
  kOpenHandle,
  kRestart,
  kClose,
  kSetLimits,
  kShrink,
  kExpire,
  kObserve,
  kPeek,
  kTake,
  kSettle
};

// The threads of a scenario share one queue, whose ledger is audited at the end.
class Audited : public sim::Scenario {
 public:
  static constexpr bool kStops = false;

  Audited(Family family, const Options& options) : queue(family, options) {}
  void check() override { queue.check(); }

 protected:
  void make(Move move);
  // For a constructor. Leaves some messages, and the blocks, lots and fences anywhere in their
  // cycles.
  void warm_up(unsigned most_calls);

  AuditedQueue queue;
};

}  // namespace weir::test
