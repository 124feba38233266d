// The statistics of queues, shards, flows, pools and disk buffers as Prometheus text.
//
// add() reads its source's statistics once, and may run beside any traffic. It allocates, so it is
// not lock-free. Make one Metrics for each scrape; sample() adds metrics of your own to the page.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "weir/flow_options.h"
#include "weir/memory_pool.h"
#include "weir/metrics_text.h"
#include "weir/options.h"
#include "weir/spill_stats.h"
#include "weir/stats.h"

namespace weir {

class Metrics : public MetricsText {
 public:
  // Each takes a name of any bytes, and throws std::invalid_argument if that name is taken.

  // Any type of queue, a MemoryPool or a DiskBuffer. Shards and flows get a series each.
  template <class Source>
  void add(std::string_view name, const Source& source) {
    if constexpr (requires { source.shard_count(); }) {
      for (std::size_t i = 0; i < source.shard_count(); ++i) {
        add_queue({{"queue", std::string(name)}, {"shard", std::to_string(i)}}, source.shard(i));
      }
      add_limits("weir_queue_total_limit", " of all shards together.",
                 {{"queue", std::string(name)}},
                 {source.sharding().total_count, source.sharding().total_bytes});
    } else if constexpr (requires { source.limits(); }) {
      add_queue({{"queue", std::string(name)}}, source);
      if constexpr (requires { source.flow_stats(); }) {
        for (const FlowStats& flow : source.flow_stats()) add(name, flow);
      }
    } else {
      add(name, source.stats());
    }
  }

  // Statistics that were read earlier, or summed.
  void add(std::string_view name, const Stats& stats) {
    add_stats({{"queue", std::string(name)}}, stats);
  }

  void add(std::string_view name, const SpillStats& stats) {
    add_stats({{"queue", std::string(name)}}, stats);
  }

  // One flow of the queue called `name`, for a page that shows only some.
  void add(std::string_view name, const FlowStats& flow) {
    const MetricLabels labels{{"queue", std::string(name)}, {"flow", flow.name}};
    sample({"weir_flow_priority", MetricType::kGauge, "A higher one is kept longer."}, labels,
           flow.options.priority);
    sample({"weir_flow_weight", MetricType::kGauge, "Its share within its priority."}, labels,
           flow.options.weight);
    add_traffic("weir_flow", labels, flow.stats);
  }

  void add(std::string_view name, const PoolStats& stats) {
    const MetricLabels pool{{"pool", std::string(name)}};
    gauge("weir_pool_capacity_bytes", "Size of the pool.", pool, stats.capacity_bytes);
    gauge("weir_pool_used_bytes", "Bytes charged to the pool.", pool, stats.used_bytes);
    gauge("weir_pool_peak_bytes", "Most bytes ever charged.", pool, stats.peak_bytes);
    gauge("weir_pool_refusing", "1 while it applies back-pressure.", pool, stats.refusing ? 1 : 0);
    counter("weir_pool_refusals_total", "Charges refused.", pool, stats.refusals);
  }

  void add(std::string_view name, const DiskStats& stats) {
    const MetricLabels disk{{"disk", std::string(name)}};
    gauge("weir_disk_used_bytes", "Bytes that count toward the limit.", disk, stats.used_bytes);
    gauge("weir_disk_peak_bytes", "Most bytes ever used.", disk, stats.peak_bytes);
    if (stats.max_bytes) gauge("weir_disk_limit_bytes", "The disk limit.", disk, *stats.max_bytes);
    gauge("weir_disk_buffer_bytes", "Memory in write and read buffers.", disk, stats.buffer_bytes);
    counter("weir_disk_writes_total", "Writes to the file.", disk, stats.writes);
    counter("weir_disk_written_bytes_total", "Bytes written.", disk, stats.written_bytes);
    counter("weir_disk_reads_total", "Reads from the file.", disk, stats.reads);
    counter("weir_disk_read_bytes_total", "Bytes read.", disk, stats.read_bytes);
    counter("weir_disk_write_errors_total", "Failed writes.", disk, stats.write_errors);
    counter("weir_disk_read_errors_total", "Failed reads.", disk, stats.read_errors);
    counter("weir_disk_corrupt_messages_total", "Messages lost to damage.", disk, stats.corrupt);
  }

 private:
  struct Amount {
    std::uint64_t messages;
    std::uint64_t bytes;
  };

  void gauge(std::string_view name, std::string_view help, const MetricLabels& labels,
             std::uint64_t value) {
    sample({name, MetricType::kGauge, help}, labels, value);
  }

  void counter(std::string_view name, std::string_view help, const MetricLabels& labels,
               std::uint64_t value) {
    sample({name, MetricType::kCounter, help}, labels, value);
  }

  // A pair of metrics, STEM_messages and STEM_bytes.
  void gauges(const std::string& stem, const std::string& what, const MetricLabels& labels,
              Amount amount) {
    gauge(stem + "_messages", "Messages " + what, labels, amount.messages);
    gauge(stem + "_bytes", "Bytes " + what, labels, amount.bytes);
  }

  void counters(const std::string& stem, const std::string& what, const MetricLabels& labels,
                Amount amount) {
    counter(stem + "_messages_total", "Messages " + what, labels, amount.messages);
    counter(stem + "_bytes_total", "Bytes " + what, labels, amount.bytes);
  }

  static MetricLabels with_reason(MetricLabels labels, std::string_view reason) {
    labels.push_back({"reason", std::string(reason)});
    return labels;
  }

  void add_loss(const std::string& prefix, const MetricLabels& labels, std::string_view reason,
                Amount amount) {
    counters(prefix + "_lost", "that were offered and will not be delivered.",
             with_reason(labels, reason), amount);
  }

  // What a queue and a flow both have.
  void add_traffic(const std::string& prefix, const MetricLabels& labels, const Stats& s) {
    gauges(prefix + "_depth", "queued.", labels, {s.count, s.bytes});
    counters(prefix + "_accepted", "accepted.", labels, {s.accepted, s.accepted_bytes});
    counters(prefix + "_delivered", "delivered.", labels, {s.delivered, s.delivered_bytes});
    add_loss(prefix, labels, "evicted",
             {s.evicted - s.replaced, s.evicted_bytes - s.replaced_bytes});
    add_loss(prefix, labels, "replaced", {s.replaced, s.replaced_bytes});
    add_loss(prefix, labels, "expired", {s.expired, s.expired_bytes});
    add_loss(prefix, labels, "rejected", {s.dropped, s.dropped_bytes});
  }

  void add_limits(const std::string& stem, const std::string& whose, const MetricLabels& labels,
                  const Limits& limits) {
    if (limits.max_count)
      gauge(stem + "_messages", "The count limit" + whose, labels, *limits.max_count);
    if (limits.max_bytes)
      gauge(stem + "_bytes", "The byte limit" + whose, labels, *limits.max_bytes);
  }

  template <class AnyQueue>
  void add_queue(const MetricLabels& labels, const AnyQueue& queue) {
    add_stats(labels, queue.stats());
    add_limits("weir_queue_limit", ".", labels, queue.limits());
    gauge("weir_queue_memory_bytes", "Memory of the queue itself, without what messages own.",
          labels, queue.memory_bytes());
  }

  void add_stats(const MetricLabels& queue, const Stats& s) {
    add_traffic("weir_queue", queue, s);
    gauges("weir_queue_peak", "queued, at the most.", queue, {s.peak_count, s.peak_bytes});
    gauges("weir_queue_excess", "queued past the limit.", queue, {s.excess_count, s.excess_bytes});
    counter("weir_queue_over_limit_messages_total", "Messages that grow accepted past a limit.",
            queue, s.accepted_over_limit);
    for (std::size_t i = 0; i < kPushStatusCount; ++i) {
      const auto status = static_cast<PushStatus>(i);
      if (status == PushStatus::kAccepted) continue;
      counter("weir_queue_rejections_total", "Refused pushes, by their answer.",
              with_reason(queue, to_string(status)), s.rejected_for(status));
    }
  }

  void add_stats(const MetricLabels& queue, const SpillStats& s) {
    add_stats(queue, static_cast<const Stats&>(s));
    gauges("weir_queue_disk", "queued in the disk buffer.", queue, {s.disk_count, s.disk_bytes});
    counters("weir_queue_spilled", "sent to the disk buffer.", queue, {s.spilled, s.spilled_bytes});
    add_loss("weir_queue", queue, "corrupt", {s.corrupt, s.corrupt_bytes});
  }
};

}  // namespace weir
