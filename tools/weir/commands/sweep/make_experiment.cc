#include "tools/weir/commands/sweep/make_experiment.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "bench/workload/message_stream.h"
#include "bench/workload/trace.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/traces/trace_file.h"

namespace weir::tool::sweep {
namespace {

constexpr std::uint64_t kDefaultMessages = 20'000;
constexpr std::uint64_t kDefaultMaxCount = 1'000;
constexpr std::uint64_t kDefaultMaxBytes = 1'000'000;
constexpr std::uint64_t kDefaultDiskBytes = 1'000'000'000;
constexpr double kDefaultDrainRate = 50'000;

void warn_unused(Draft& draft, const std::vector<std::string_view>& keys, std::string_view why) {
  std::vector<std::string> unused;
  for (const std::string_view key : keys) {
    if (draft.given.erase(std::string(key)) > 0) unused.emplace_back(key);
  }
  if (unused.empty()) return;
  draft.experiment.warnings.push_back(
      {"unused-setting", io::cat("Not used, as ", why, ": ", io::join(unused, ", "), '.')});
}

// A distribution's parameter selects it, unless another one was named.
absl::Status plan_distributions(Draft& draft) {
  bench::Workload& workload = draft.experiment.workload;
  if (!draft.traces.empty()) {
    warn_unused(draft, {"arrivals", "burst-size", "sizes", "min-size", "max-size", "size-sigma"},
                "the trace gives the times and sizes");
  }
  const bool has_bursty_phase = std::any_of(
      workload.phases.begin(), workload.phases.end(),
      [](const bench::Phase& phase) { return phase.arrivals == bench::Arrivals::kBursty; });
  if (draft.has("burst-size") && !draft.has("arrivals") && !has_bursty_phase) {
    workload.arrivals = bench::Arrivals::kBursty;
  }
  if (draft.has("zipf-exponent") && !draft.has("key-spread")) {
    workload.key_spread = bench::KeySpread::kZipf;
  }
  if (!draft.has("sizes") && draft.has("size-sigma")) {
    workload.sizes = bench::Sizes::kLogNormal;
  } else if (!draft.has("sizes") && (draft.has("min-size") || draft.has("max-size"))) {
    workload.sizes = bench::Sizes::kUniform;
  }

  if (workload.arrivals != bench::Arrivals::kBursty && !has_bursty_phase) {
    warn_unused(draft, {"burst-size"}, "arrivals are not bursty");
  }
  if (workload.key_spread == bench::KeySpread::kEven) {
    warn_unused(draft, {"zipf-exponent"}, "keys are even");
  }
  if (workload.sizes == bench::Sizes::kFixed) {
    warn_unused(draft, {"min-size", "max-size", "size-sigma"}, "sizes are fixed");
    return absl::OkStatus();
  }
  if (workload.sizes == bench::Sizes::kUniform) {
    warn_unused(draft, {"size", "size-sigma"}, "sizes are uniform");
    if (!draft.has("max-size")) return io::bad_input("uniform sizes need max-size");
  }
  if (workload.min_size > workload.max_size) return io::bad_input("min-size is above max-size");
  return absl::OkStatus();
}

absl::Status plan_outages(Draft& draft) {
  bench::Workload& workload = draft.experiment.workload;
  if (draft.stall_for) {
    if (draft.stall_every && *draft.stall_every <= *draft.stall_for) {
      return io::bad_input("stall-every must be longer than stall-for, or the stall never ends");
    }
    workload.stall = {draft.stall_at.value_or(Duration{}), *draft.stall_for, draft.stall_every};
  } else if (draft.stall_at || draft.stall_every) {
    return io::bad_input("a stall needs stall-for, its length");
  }
  if (draft.offline_at || draft.offline_for) {
    workload.offline = {draft.offline_at.value_or(Duration{}),
                        draft.offline_for.value_or(bench::kNever)};
  }
  return absl::OkStatus();
}

absl::Status plan_queue(Draft& draft) {
  Experiment& experiment = draft.experiment;
  if (experiment.broker) {
    warn_unused(draft, {"strategy", "max-count", "max-bytes", "ttl", "pool", "disk", "assignment"},
                "the broker's file configures the queue");
    if (experiment.broker->shards != experiment.engine.shards) {
      warn_unused(draft, {"shards"}, "this broker's queue has no shards");
    }
    return absl::OkStatus();
  }
  if (!draft.has("max-count") && !draft.has("max-bytes")) {
    experiment.engine.max_count = kDefaultMaxCount;
    experiment.engine.max_bytes = kDefaultMaxBytes;
  }
  if (!draft.has("disk")) experiment.engine.disk_bytes = kDefaultDiskBytes;
  if (experiment.engine.pool_bytes == 0U) return io::bad_input("pool must be more than 0, or none");
  if (experiment.engine.partitioned && experiment.workload.consumers > experiment.engine.shards) {
    return io::bad_input("partitioned consumers need a shard each, but there are ",
                         experiment.workload.consumers, " consumers and ", experiment.engine.shards,
                         " shards");
  }
  return absl::OkStatus();
}

// A trace's flows are known only once it has been read.
absl::Status plan_strategies(Experiment& experiment, const traces::Ranking& ranking) {
  if (experiment.broker) return absl::OkStatus();
  std::vector<std::string> names;
  for (const std::string& name : ranking.priorities) names.push_back(io::quote(name));
  const std::string listed = io::in_words(names, 10);
  const std::string question =
      io::cat("the order of the priorities ", listed, " is not known; with --priority-order, list ",
              "them from the highest down, or for numbers give smallest-first (as in syslog) or ",
              "largest-first");
  if (ranking.is_known && !names.empty()) {
    experiment.trace_readings.back() +=
        io::cat(" From the highest down, the priorities are ", listed, '.');
  }
  if (!experiment.strategies.empty()) {
    const bool needs_order = std::ranges::count(experiment.strategies, bench::QueueKind::kFlows,
                                                &bench::Strategy::kind) > 0;
    return needs_order && !ranking.is_known ? io::bad_input(question) : absl::OkStatus();
  }
  experiment.strategies.assign(bench::kStrategies.begin(), bench::kStrategies.end());
  const std::size_t flows = experiment.workload.flows.size();
  if (!ranking.is_known) {
    experiment.warnings.push_back({"priority-order", io::cat("Left out shed, as ", question, '.')});
  } else if (flows > 1 && flows * experiment.engine.shards <= bench::kMostOpenFlows) {
    experiment.strategies.push_back(bench::kShed);
  }
  return absl::OkStatus();
}

absl::Status plan_spill_dir(Draft& draft) {
  std::string& folder = draft.experiment.spill_dir;
  if (folder.empty()) {
    const char* temporary = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): no threads yet
    folder = temporary != nullptr && *temporary != '\0' ? temporary : "/var/tmp";
    return absl::OkStatus();
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && ::access(folder.c_str(), W_OK | X_OK) != 0)
    error = {errno, std::generic_category()};
  if (!error) return absl::OkStatus();
  return io::bad_input("spill-dir: cannot write in ", io::quote(folder), ": ", error.message());
}

absl::Status plan_sending(Draft& draft) {
  if (draft.experiment.workload.sending.failures == 0)
    warn_unused(draft, {"retry-after"}, "no send fails");
  return absl::OkStatus();
}

// In messages a second. A rate in bytes also makes service take time by the byte.
absl::StatusOr<std::optional<double>> plan_drain_rate(Draft& draft) {
  bench::Workload& workload = draft.experiment.workload;
  if (draft.drain_rate && draft.drain_rate->in_bytes) {
    const double size = bench::mean_size(workload);
    if (size == 0) return io::bad_input("drain-rate is in bytes, but the messages have none");
    workload.drained_size = size;
    return draft.drain_rate->per_second / size;
  }
  if (draft.drain_rate) return draft.drain_rate->per_second;
  if (!draft.service_time) return std::nullopt;
  return static_cast<double>(draft.experiment.workload.consumers) * 1e9 /
         static_cast<double>(draft.service_time->count());
}

// The workload's own load joins the defaults, in place of one that differs only by rounding.
std::vector<double> default_loads(std::optional<double>& own) {
  std::vector<double> loads{0.5, 0.9, 1.2, 2, 4};
  if (!own) return loads;
  for (const double load : loads) {
    if (std::abs(*own / load - 1) > 1e-9) continue;
    own = load;
    return loads;
  }
  loads.insert(std::upper_bound(loads.begin(), loads.end(), *own), *own);
  return loads;
}

absl::Status plan_generated_loads(Draft& draft) {
  Experiment& experiment = draft.experiment;
  warn_unused(draft, trace_setting_keys(), "there is no trace");
  experiment.workload.flows = mixed_flows(draft.priorities, draft.tenants);
  WEIR_ASSIGN_OR_RETURN(const std::optional<double> stated, plan_drain_rate(draft));
  const double drain = stated.value_or(kDefaultDrainRate);
  if (draft.loads.empty()) {
    if (draft.rate) experiment.own_load = *draft.rate / drain;
    if (draft.has("phases"))
      experiment.own_load = bench::mean_rate(experiment.workload.phases) / drain;
    draft.loads = default_loads(experiment.own_load);
  } else {
    warn_unused(draft, {"rate"}, "load sets the arrival rate");
  }
  for (const double load : draft.loads) experiment.loads.push_back({load, {load * drain, drain}});
  if (draft.duration) experiment.workload.phases = {{.duration = *draft.duration}};
  if (experiment.workload.phases.empty() && !experiment.workload.messages) {
    experiment.workload.messages = kDefaultMessages;
  }
  return absl::OkStatus();
}

absl::StatusOr<traces::Ranking> load_traces(Draft& draft) {
  Experiment& experiment = draft.experiment;
  draft.trace_format.most_rows = experiment.workload.messages;
  if (draft.has("size")) draft.trace_format.size = experiment.workload.size;
  WEIR_ASSIGN_OR_RETURN(traces::Traces read, traces::read_traces(draft.traces, experiment.spill_dir,
                                                                 draft.trace_format));
  experiment.workload.traces = std::move(read.traces);
  experiment.workload.flows = std::move(read.flows);
  experiment.trace_readings = std::move(read.readings);
  warn_unused(draft, {"priorities", "tenants"}, "a trace has those of its own columns");
  if (!read.lack_sizes) warn_unused(draft, {"size"}, "the trace gives the sizes");
  if (read.ranking.priorities.empty()) {
    warn_unused(draft, {"priority-order"}, "the trace has no priorities to rank");
  }
  for (std::string& omission : read.omissions) {
    experiment.warnings.push_back({"untimed-rows", std::move(omission)});
  }
  return std::move(read.ranking);
}

absl::Status plan_traced_loads(Draft& draft) {
  Experiment& experiment = draft.experiment;
  const bench::Trace& trace = *experiment.workload.traces.front();
  const std::size_t shards =
      experiment.broker ? experiment.broker->shards : experiment.engine.shards;
  if (trace.has_keys()) {
    warn_unused(draft, {"keys", "key-spread", "zipf-exponent"}, "the trace gives the keys");
  } else if (shards > 1 && !draft.has("keys") && !draft.has("key-spread") &&
             !draft.has("zipf-exponent")) {
    return io::bad_input(
        draft.traces.front(), ": the trace has no keys to choose among ", shards,
        " shards; name their column with --key-column, or give --keys 1000 to draw them at random");
  }
  if (trace.span() == Duration::zero()) {
    experiment.warnings.push_back(
        {"instant-trace",
         "The trace spans no time, so it has no rate. Loads count it as one "
         "second's traffic."});
  }
  const double arrival = trace.mean_rate();
  WEIR_ASSIGN_OR_RETURN(const std::optional<double> drain, plan_drain_rate(draft));
  if (drain && draft.loads.empty()) {
    experiment.own_load = arrival / *drain;
    experiment.loads = {{*experiment.own_load, {arrival, *drain}}};
    return absl::OkStatus();
  }
  warn_unused(draft, {"drain-rate", "service-time"}, "with a trace, load sets the drain rate");
  if (draft.loads.empty()) draft.loads = default_loads(experiment.own_load);
  for (const double load : draft.loads)
    experiment.loads.push_back({load, {arrival, arrival / load}});
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Experiment> make_experiment(Draft draft) {
  for (const auto step :
       {plan_distributions, plan_outages, plan_sending, plan_queue, plan_spill_dir}) {
    WEIR_RETURN_IF_ERROR(step(draft));
  }
  traces::Ranking ranking;
  if (draft.traces.empty()) {
    WEIR_RETURN_IF_ERROR(plan_generated_loads(draft));
  } else {
    WEIR_ASSIGN_OR_RETURN(ranking, load_traces(draft));
    WEIR_RETURN_IF_ERROR(plan_traced_loads(draft));
  }
  WEIR_RETURN_IF_ERROR(plan_strategies(draft.experiment, ranking));
  if (draft.goals.loss || draft.goals.age_p99 || draft.goals.memory_bytes) {
    draft.experiment.goals = draft.goals;
  } else {
    warn_unused(draft, {"may-wait", "samples"}, "advice needs max-loss, max-age or max-memory");
    if (draft.traces.size() > 1) {
      return io::bad_input(
          "further traces serve only as samples for advice; give a goal such as --max-loss, or one "
          "trace");
    }
  }
  return std::move(draft.experiment);
}

}  // namespace weir::tool::sweep
