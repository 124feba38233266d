#include "tools/weir/commands/sweep/describe.h"

#include <unistd.h>

#include <array>

#include "bench/harness/host.h"
#include "bench/harness/topology.h"
#include "bench/workload/trace.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::sweep {
namespace {

std::string describe_arrivals(const bench::Workload& workload) {
  std::string text = "Poisson arrivals";
  if (workload.arrivals == bench::Arrivals::kConstant) text = "evenly spaced arrivals";
  if (workload.arrivals == bench::Arrivals::kBursty) {
    text = io::cat("bursts of ", io::format_count(workload.burst_size));
  }
  if (workload.phases.size() > 1) text += io::cat(" in ", workload.phases.size(), " phases");
  return text;
}

std::string describe_sizes(const bench::Workload& workload) {
  if (workload.sizes == bench::Sizes::kFixed) return io::format_bytes(workload.size) + " each";
  if (workload.sizes == bench::Sizes::kLogNormal) {
    return "log-normal sizes around " + io::format_bytes(workload.size);
  }
  return io::cat("sizes from ", io::format_bytes(workload.min_size), " to ",
                 io::format_bytes(workload.max_size));
}

std::string describe_outage(std::string_view kind, const bench::Outage& outage) {
  return io::cat(kind, " at ", io::format_duration(outage.at), " for ",
                 outage.length == bench::kNever ? "good" : io::format_duration(outage.length),
                 outage.every ? " every " + io::format_duration(*outage.every) : "");
}

void describe_service(const bench::Workload& workload, std::vector<std::string>& parts) {
  parts.push_back(
      io::cat(workload.service == bench::Service::kConstant ? "constant" : "exponential",
              " service time", workload.drained_size ? " for each byte" : ""));
  const bench::Sending& sending = workload.sending;
  if (sending.batch > 1) parts.push_back("batches of up to " + io::format_count(sending.batch));
  if (sending.overhead > Duration::zero())
    parts.push_back(io::format_duration(sending.overhead) + " more for each send");
  if (sending.failures > 0) {
    parts.push_back(io::cat(io::format_percent(sending.failures), " of sends retried after ",
                            io::format_duration(sending.retry_after)));
  }
}

std::string describe_traffic(const Experiment& experiment, std::size_t shards) {
  const bench::Workload& workload = experiment.workload;
  std::vector<std::string> parts;
  if (!workload.traces.empty()) {
    const bench::Trace& trace = *workload.traces.front();
    parts = {io::cat(
        "a trace of ", io::counted(trace.rows(), "row"), " over ",
        io::format_duration(trace.span()),
        workload.traces.size() > 1 ? io::cat(" (the first of ", workload.traces.size(), ")") : "")};
  } else {
    parts = {describe_arrivals(workload), describe_sizes(workload)};
  }
  if (shards > 1 && (workload.traces.empty() || !workload.traces.front()->has_keys())) {
    parts.push_back(io::cat(io::format_count(workload.keys),
                            workload.key_spread == bench::KeySpread::kZipf ? " Zipf" : " even",
                            " keys"));
  }
  describe_service(workload, parts);
  if (workload.stall) parts.push_back(describe_outage("a stall", *workload.stall));
  if (workload.offline) parts.push_back(describe_outage("offline", *workload.offline));
  if (experiment.engine.ttl && !experiment.broker) {
    parts.push_back("expiry after " + io::format_duration(*experiment.engine.ttl));
  }
  return io::join(parts, ", ");
}

}  // namespace

WorkloadSummary summarise(const Experiment& experiment) {
  WorkloadSummary summary{.name = experiment.name,
                          .description = experiment.description,
                          .seed = experiment.workload.seed,
                          .producers = experiment.workload.producers,
                          .consumers = experiment.workload.consumers,
                          .own_load = experiment.own_load};
  if (experiment.broker) {
    summary.broker = experiment.broker->description;
    summary.shards = experiment.broker->shards;
    summary.max_count = experiment.broker->max_count;
    summary.max_bytes = experiment.broker->max_bytes;
  } else {
    summary.shards = experiment.engine.shards;
    summary.max_count = experiment.engine.max_count;
    summary.max_bytes = experiment.engine.max_bytes;
    summary.pool_bytes = experiment.engine.pool_bytes;
    summary.disk_bytes = experiment.engine.disk_bytes;
  }
  summary.trace_readings = experiment.trace_readings;
  summary.traffic = describe_traffic(experiment, summary.shards);
  return summary;
}

std::string load_text(double load) { return io::show(load, io::Unit::kPlain); }

Host this_host() {
  const bench::Host host = bench::describe_host();
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return {.name = name.data(),
          .cpu = host.cpu,
          .architecture = host.architecture,
          .cpus = bench::Topology::host().cpus().size(),
          .compiler = host.compiler,
          .commit = host.commit,
          .emulated = host.emulated()};
}

}  // namespace weir::tool::sweep
