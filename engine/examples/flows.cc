#include <weir/flow_queue.h>

#include <string>

int main() {
  weir::FlowQueue<std::string> queue({.max_bytes = 100, .overflow = weir::Overflow::kDropOldest});
  auto debug = queue.flow("acme/debug");
  auto errors = queue.flow("acme/error", {.priority = 2});
  for (int i = 0; i < 10; ++i) debug.push("cache miss", 10);
  errors.push("disk full", 30);  // Evicts the three oldest debug lines.
  const weir::Stats lost = debug.stats();

  weir::FlowQueue<std::string> fair({.max_count = 1000}, {}, {.by_turns = true});
  auto large = fair.flow("large", {.weight = 3});

  return lost.evicted == 3 && queue.try_pop() == "cache miss" && large.options().weight == 3 ? 0
                                                                                             : 1;
}
