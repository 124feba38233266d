#include "tools/weir/commands/soak/stress.h"

#include "weir/lane_queue.h"
#include "weir/queue.h"

namespace weir::tool::soak {

Evidence run_phase(const Phase& phase) {
  if (phase.lanes) {
    return phase.heap_payload ? Stress<LaneQueue<HeapMessage>>(phase).run()
                              : Stress<LaneQueue<Id>>(phase).run();
  }
  return phase.heap_payload ? Stress<Queue<HeapMessage>>(phase).run()
                            : Stress<Queue<Id>>(phase).run();
}

}  // namespace weir::tool::soak
