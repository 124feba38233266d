#include "bench/workload/workload.h"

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

// A stall may end inside the offline time, and that in turn inside a later stall.
Duration available_from(const Workload& workload, Duration time) {
  time = after_outage(workload.offline, after_outage(workload.stall, time));
  return after_outage(workload.stall, time);
}

}  // namespace weir::bench
