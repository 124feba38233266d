// What some threads asked of a queue and were told, and whether one sequential queue explains it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/engine/model/sequential_queue.h"

namespace weir::test {

struct Event {
  enum class Kind { kPush, kPop, kSetLimits, kClose, kExpire, kMayExpire };

  Kind kind = Kind::kPop;
  SequentialQueue::Message message{};
  Limits limits{};

  PushStatus status = PushStatus::kAccepted;
  std::vector<std::uint64_t> taken{};

  // Events of one thread keep their order even where these overlap, as those of a batch do.
  unsigned thread = 0;
  std::uint64_t began = 0;
  std::uint64_t ended = 0;
};

struct History {
  Limits limits;
  TimePoint now{};
  std::vector<Event> events{};
  std::vector<SequentialQueue::Loss> losses{};
  // An overdue message that races with a push under kDropOldest may be lost for either reason.
  bool compare_reasons = true;
};

// True if some order of the events, in which none comes before one that had ended when it began,
// gives the model the same answers and the same losses.
bool is_linearizable(const History& history);

std::string describe(const History& history);

}  // namespace weir::test
