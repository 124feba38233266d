#include "tools/weir/commands/soak/stress.h"

#include "weir/queue.h"

namespace weir::tool::soak {

Evidence run_phase(const Phase& phase) {
  return phase.heap_payload ? Stress<Queue<HeapMessage>>(phase).run()
                            : Stress<Queue<Id>>(phase).run();
}

}  // namespace weir::tool::soak
