// The programs that the checks of RecordQueue run. Each draws its details from the execution's
// seed.
#pragma once

#include <cstdint>
#include <memory>

#include "tests/engine/checks/simulator.h"

namespace weir::test {

// Four threads push, throw, pop and shrink on a tiny queue.
std::unique_ptr<sim::Scenario> racing_records();

// Producers block and consumers wait until the queue is closed. A lost wake-up is a deadlock.
std::unique_ptr<sim::Scenario> waiting_for_records();

enum class RecordCall : std::uint8_t { kPush, kThrow, kPop };

// One thread stops at a step of a call while two others reuse all memory. `reached` is set if the
// call had that many steps.
std::unique_ptr<sim::Scenario> stopped_in_a_record(RecordCall call, unsigned step, bool* reached);

}  // namespace weir::test
