// How the flows of a FlowQueue are configured, and what is reported of each.
#pragma once

#include <cstdint>
#include <string>

#include "weir/stats.h"

namespace weir {

struct FlowOptions {
  int priority = 0;          // A higher one is kept longer.
  std::int64_t weight = 1;   // Its share among the flows of its priority, from 1 to 2^32-1.
  bool keep_latest = false;  // It holds one message, and a new one takes that one's place.

  friend bool operator==(const FlowOptions&, const FlowOptions&) = default;
};

// Which flow a pop serves. With neither, it is the one whose first message arrived first.
struct Serving {
  bool by_priority = false;  // Only the highest priority that holds anything is served.
  bool by_turns = false;     // Flows take turns, each of as many messages as its weight.
};

struct FlowStats {
  std::string name;
  FlowOptions options;
  Stats stats;
};

}  // namespace weir
