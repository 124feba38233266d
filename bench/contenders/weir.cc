#include "bench/contenders/weir.h"

#include "weir/lane_queue.h"
#include "weir/sharded_queue.h"

namespace weir::bench {
namespace {

std::unique_ptr<Subject> make_plain_or_sharded(const Setup& setup) {
  if (setup.shards == 0) return Weir<Queue>::make(setup);
  return make_subject<WeirAdapter<WordPayload, ShardedQueue>>(setup, setup.shards);
}

const ContenderSource kWeir([] {
  std::vector<Contender> all{
      weir_contender("weir", make_plain_or_sharded, kOneOrder),
      weir_contender("weir-lanes", Weir<LaneQueue>::make, kOrderPerProducer)};
  all.front().abilities |= kCanShard;
  return all;
});

}  // namespace
}  // namespace weir::bench
