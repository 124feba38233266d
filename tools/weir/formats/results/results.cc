#include "tools/weir/formats/results/results.h"

#include <algorithm>

#include "bench/stats/summary.h"

namespace weir::tool::results {
namespace {

template <class Named>
const Named* find_named(const std::vector<Named>& items, std::string_view name) {
  const auto found = std::find_if(items.begin(), items.end(),
                                  [&](const Named& item) { return item.name == name; });
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

std::string_view Context::field(std::string_view key) const {
  const auto found = fields.find(key);
  return found == fields.end() ? std::string_view() : found->second;
}

std::optional<double> Metric::typical() const {
  if (!samples.empty()) return bench::stats::median(samples);
  return median ? median : mean;
}

const Metric* Benchmark::find(std::string_view called) const { return find_named(metrics, called); }

Metric& Benchmark::metric(std::string_view called) {
  for (Metric& known : metrics) {
    if (known.name == called) return known;
  }
  return metrics.emplace_back(Metric{.name = std::string(called)});
}

std::optional<double> Benchmark::typical(std::string_view called) const {
  const Metric* found = find(called);
  return found != nullptr ? found->typical() : std::nullopt;
}

std::optional<double> Benchmark::overall(std::string_view called) const {
  const Metric* const found = called.starts_with("longest_") ? find(called) : nullptr;
  if (found == nullptr || found->samples.empty()) return typical(called);
  return *std::max_element(found->samples.begin(), found->samples.end());
}

bool Benchmark::contended() const { return threads > 1 || typical(kWorkers).value_or(1) > 1; }

const Benchmark* Results::find(std::string_view name) const { return find_named(benchmarks, name); }

bool is_timed_by_cpu(std::string_view name) {
  return name.find("/real_time") == name.npos && name.find("/manual_time") == name.npos;
}

std::string_view row_name(std::string_view name) {
  for (const std::string_view suffix : {"/manual_time", "/real_time"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

}  // namespace weir::tool::results
