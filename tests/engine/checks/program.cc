#include "tests/engine/checks/program.h"

namespace weir::test {

const std::vector<Program>& all_programs() {
  static const std::vector<Program> all = [] {
    std::vector<Program> programs;
    add_racing_programs(programs);
    add_stopping_programs(programs);
    add_waiting_programs(programs);
    return programs;
  }();
  return all;
}

std::string name_of(Family family) {
  constexpr std::array kNames{"Queue", "Lanes", "Records", "Shards", "Flows"};
  return kNames.at(static_cast<std::size_t>(family));
}

Options options_for(Overflow overflow) {
  Options options{.overflow = overflow};
  const unsigned which = sim::random(4);
  if (which != 0) options.max_count = any_of(std::array{1U, 2U, 3U, 5U, 6U, 8U});
  if (which <= 1) options.max_bytes = any_of(std::array{3U, 5U, 9U, 14U});
  return options;
}

// Eviction has the most steps, so it gets the most executions.
Options any_options() {
  return options_for(any_of(std::array{
      Overflow::kDropOldest, Overflow::kDropOldest, Overflow::kDropOldest, Overflow::kReject,
      Overflow::kReject, Overflow::kDropIncoming, Overflow::kBlock, Overflow::kGrow}));
}

void Audited::make(Move move) {
  switch (move) {
    case Move::kPush:
      return void(queue.push());
    case Move::kPushBatch:
      return queue.push_batch();
    case Move::kPop:
      return void(queue.pop());
    case Move::kPopBatch:
      return void(queue.pop_batch());
    case Move::kOpenHandle:
      return queue.open_handle();
    case Move::kRestart:
      return queue.restart_thread();
    case Move::kClose:
      return queue.close();
    case Move::kSetLimits: {
      const Options options = any_options();
      return queue.set_limits({options.max_count, options.max_bytes, options.overflow});
    }
    case Move::kShrink:
      return queue.shrink();
    case Move::kExpire:
      return queue.expire();
    case Move::kObserve:
      return queue.observe();
    case Move::kPeek:
      return queue.peek();
    case Move::kTake:
      return void(queue.take());
    case Move::kSettle:
      return queue.settle();
  }
}

void Audited::warm_up(unsigned most_calls) {
  for (unsigned calls = sim::random(most_calls); calls > 0; --calls) {
    make(sim::random(3) > 0 ? Move::kPush : Move::kPop);
    if (sim::random(4) == 0) sim::stand_in_for(sim::random(3));
  }
  sim::stand_in_for(0);
}

}  // namespace weir::test
