#include "bench/contenders/vyukov.h"

namespace weir::bench {

const ContenderSource kVyukov([] { return Peer<VyukovRing>::contenders(vyukov_facts()); });

}  // namespace weir::bench
