// Prints the page that a /metrics handler would serve.
#include <weir/metrics.h>
#include <weir/sharded_queue.h>

#include <iostream>
#include <string>

int main() {
  weir::MemoryPool pool({.capacity_bytes = 1'000'000});
  weir::ShardedQueue<std::string> readings(
      2, {.max_count = 3, .overflow = weir::Overflow::kDropOldest, .pool = &pool});
  for (int i = 0; i < 5; ++i) readings.push("sensors/7", std::string("21.5"), 4);

  weir::Metrics page;
  page.add("readings", readings);
  page.add("main", pool);
  page.sample({"app_sensors", weir::MetricType::kGauge, "Sensors seen."}, {{"site", "north"}}, 1);
  const std::string text = page.text();

  std::cout << text;
  const std::string evicted = R"(messages_total{queue="readings",reason="evicted",shard=")" +
                              std::to_string(readings.shard_of("sensors/7")) + "\"} 2\n";
  return text.find(evicted) != std::string::npos ? 0 : 1;
}
