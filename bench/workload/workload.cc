#include "bench/workload/workload.h"

#include <algorithm>

#include "bench/workload/trace.h"

namespace weir::bench {
namespace {

Duration after_outage(const std::optional<Outage>& outage, Duration time) {
  if (!outage || time < outage->at || time == kNever) return time;
  if (outage->length == kNever) return kNever;
  Duration into = time - outage->at;
  if (outage->every) into %= *outage->every;
  return into < outage->length ? time + (outage->length - into) : time;
}

}  // namespace

double mean_rate(const std::vector<Phase>& phases) {
  double messages = 0;
  double seconds = 0;
  for (const Phase& phase : phases) {
    messages += phase.rate * to_seconds(phase.duration);
    seconds += to_seconds(phase.duration);
  }
  return messages / seconds;
}

double sustained_drain_rate(const Workload& workload, Rates rates) {
  const Sending& sending = workload.sending;
  const double delay =
      to_seconds(sending.overhead) + sending.failures * to_seconds(sending.retry_after);
  const auto at_once = static_cast<double>(sending.batch * workload.consumers);
  return rates.drain * (1 - sending.failures) / (1 + rates.drain * delay / at_once);
}

bool depends_on_seed(const Workload& workload, std::size_t shards) {
  const auto is_random = [&](const Phase& phase) {
    return phase.arrivals.value_or(workload.arrivals) != Arrivals::kConstant;
  };
  const std::vector<Phase>& phases = workload.phases;
  const bool is_traced = !workload.traces.empty();
  const bool draws_messages =
      (phases.empty() ? is_random({}) : std::any_of(phases.begin(), phases.end(), is_random)) ||
      workload.sizes != Sizes::kFixed;
  const bool draws_keys = !is_traced || !workload.traces.front()->has_keys();
  return (draws_messages && !is_traced) || workload.service != Service::kConstant ||
         workload.sending.failures > 0 || (draws_keys && shards > 1 && workload.keys > 1);
}

// A stall may end inside the offline time, and that in turn inside a later stall.
Duration available_from(const Workload& workload, Duration time) {
  time = after_outage(workload.offline, after_outage(workload.stall, time));
  return after_outage(workload.stall, time);
}

}  // namespace weir::bench
