#include "bench/harness/conditions.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "absl/strings/str_format.h"
#include "bench/harness/floors.h"
#include "bench/harness/system_file.h"

namespace weir::bench {
namespace {

CpuUse cpu_use_now() {
  CpuUse use = cpu_use_in(system_file("/proc/stat"), Topology::host().cpus());
  use.own = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return use;
}

}  // namespace

CpuUse cpu_use_in(const std::string& stat, const std::vector<Cpu>& cpus) {
  std::set<std::string> names;
  for (const Cpu& cpu : cpus) names.insert("cpu" + std::to_string(cpu.id));
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  CpuUse use;
  std::istringstream lines(stat);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    if (std::string name; !(words >> name) || !names.contains(name)) continue;
    // user, nice, system, idle, iowait, irq, softirq and steal.
    double spent = 0;
    for (int column = 0; column < 8 && words >> spent; ++column) {
      use.all += spent / ticks_per_second;
      if (column != 3 && column != 4) use.busy += spent / ticks_per_second;
    }
  }
  return use;
}

std::map<std::string, std::string> judge_conditions(const CpuUse& use,
                                                    std::vector<double> distances_ns) {
  constexpr double kLeastSeconds = 0.5;  // The kernel counts in hundredths.
  constexpr double kBusyShare = 0.1;
  constexpr double kChangedRatio = 1.5;
  std::map<std::string, std::string> context{{"weir_busy", "unknown"},
                                             {"weir_distance_changed", "unknown"}};
  if (use.all >= kLeastSeconds) {
    const double others = std::clamp((use.busy - use.own) / use.all, 0.0, 1.0);
    context["weir_others_cpu_share"] = absl::StrFormat("%.3f", others);
    context["weir_busy"] = others > kBusyShare ? "yes" : "no";
  }
  if (distances_ns.size() >= 3) {
    // An interrupt can spoil any one look, so the extremes are left out.
    std::sort(distances_ns.begin(), distances_ns.end());
    const std::size_t left_out = std::max<std::size_t>(distances_ns.size() / 20, 1);
    const double nearest = distances_ns[left_out];
    const double farthest = distances_ns[distances_ns.size() - 1 - left_out];
    context["weir_core_to_core_low_ns"] = absl::StrFormat("%.1f", nearest);
    context["weir_core_to_core_high_ns"] = absl::StrFormat("%.1f", farthest);
    context["weir_distance_changed"] = farthest > kChangedRatio * nearest ? "yes" : "no";
  }
  return context;
}

Conditions::Conditions() : at_start_(cpu_use_now()) {}

void Conditions::look() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_ || Topology::host().cpus().size() < 2) return;
  next_look_ = now + std::chrono::milliseconds(100);
  const Sample sample =
      time_cache_line_crossing(Topology::host().place(2), std::chrono::microseconds(400));
  if (sample.operations == 0) return;
  distances_ns_.push_back(sample.seconds * 1e9 / static_cast<double>(sample.operations));
}

std::map<std::string, std::string> Conditions::so_far() const {
  const CpuUse now = cpu_use_now();
  return judge_conditions(
      {now.all - at_start_.all, now.busy - at_start_.busy, now.own - at_start_.own}, distances_ns_);
}

}  // namespace weir::bench
