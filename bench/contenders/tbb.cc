#include "bench/contenders/tbb.h"

namespace weir::bench {

const ContenderSource kTbb([] { return Peer<TbbQueue, TbbBoundedQueue>::contenders(tbb_facts()); });

}  // namespace weir::bench
