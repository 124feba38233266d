#include "tools/weir/report/sweeps/survey.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

std::string sweep_host(const sweep::Result& result) {
  if (result.clock == "virtual") return "virtual clock";
  const sweep::Host& host = result.host;
  return io::cat(host.cpu.empty() ? "unknown CPU" : brief(host.cpu), ", ",
                 io::counted(host.cpus, "CPU"), host.emulated ? " (emulated)" : "");
}

}  // namespace

Survey::Survey(const SavedSweep& saved)
    : result(&saved.result),
      source(saved.source),
      host(sweep_host(saved.result)),
      emulated(saved.result.host.emulated && saved.result.clock != "virtual") {
  std::map<double, std::vector<const sweep::Run*>> by_load;
  for (const sweep::Run& run : result->runs) {
    by_load[std::isfinite(run.load) ? run.load : 0].push_back(&run);
  }
  for (auto& [load, runs] : by_load) loads.push_back({load, std::move(runs)});

  auto chosen = std::find_if(loads.begin(), loads.end(), [&](const RunsAtLoad& at) {
    return at.load == result->workload.own_load;
  });
  if (chosen == loads.end()) {
    chosen = std::find_if(loads.begin(), loads.end(), [](const auto& at) { return at.load > 1; });
  }
  if (chosen == loads.end() && !loads.empty()) --chosen;
  featured = static_cast<std::size_t>(chosen - loads.begin());
}

std::vector<const RunsAtLoad*> Survey::featured_first() const {
  std::vector<const RunsAtLoad*> order;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    order.insert(i == featured ? order.begin() : order.end(), &loads[i]);
  }
  return order;
}

double sampled(const bench::Latency& latency, double seconds) {
  return latency.samples == 0 ? std::nan("") : nanoseconds(seconds);
}

}  // namespace weir::tool::report
