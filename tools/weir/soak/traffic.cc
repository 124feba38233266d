#include "tools/weir/soak/traffic.h"

#include "weir/queue.h"

namespace weir::tool::soak {

Evidence run_phase(const Phase& phase) {
  return phase.heap_payload ? Traffic<Queue<HeapMessage>>(phase).run()
                            : Traffic<Queue<Id>>(phase).run();
}

}  // namespace weir::tool::soak
