// Order for each key, under limits on each shard and on the total.
#include <weir/sharded_queue.h>

#include <string>

int main() {
  weir::ShardedQueue<std::string> shards({.shards = 4, .total_count = 3000}, {.max_count = 1000});
  shards.push("sensors/7", "21.5", 4);
  const weir::Stats one = shards.shard(shards.shard_of("sensors/7")).stats();

  return one.count == 1 ? 0 : 1;
}
