// What a scrape costs. An operation is one shard's statistics, read and written as text.
#include <string>

#include "bench/harness/registry.h"
#include "weir/metrics.h"
#include "weir/sharded_queue.h"

namespace weir::bench {
namespace {

absl::StatusOr<Sample> time_scrape(const Trial& trial) {
  constexpr std::size_t kShards = 16;
  ShardedQueue<std::string> queue(kShards, {.max_count = 1000});
  queue.shard(kShards - 1).push(std::string(), 8);
  std::string text;
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      Metrics page;
      page.add("readings", queue);
      text = page.text();
    }
    return count * kShards;
  });
  if (text.find(R"(weir_queue_depth_bytes{queue="readings",shard="15"} 8)") == std::string::npos) {
    return absl::InternalError("the page lacks the queued message");
  }
  return sample;
}

void add_metrics_rows(Registry& registry) {
  registry.add(Row{.case_name = "metrics/scrape/shards:16", .run = time_scrape});
}

const RowSource kMetricsRows(add_metrics_rows);

}  // namespace
}  // namespace weir::bench
