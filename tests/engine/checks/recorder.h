// Times events as the simulator runs them.
#pragma once

#include <utility>
#include <vector>

#include "tests/engine/checks/history.h"
#include "tests/engine/checks/simulator.h"

namespace weir::test {

struct Recorder {
  // `act` makes one call, and returns the events that it amounts to.
  template <class Act>
  void record(Act act) {
    const std::uint64_t began = ++time;
    std::vector<Event> events = act();
    for (Event& event : events) {
      event.thread = sim::thread_index();
      event.began = began;
      event.ended = ++time;
      history.events.push_back(std::move(event));
    }
  }

  void check() const {
    if (!is_linearizable(history)) sim::fail("not linearizable:\n" + describe(history));
  }

  History history;
  std::uint64_t time = 0;
};

}  // namespace weir::test
