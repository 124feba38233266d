// Whether the machine held still during a run: how much of its CPUs others took, and how far apart
// its cores were. A hypervisor can move them from 35 ns to 230 ns between two rows.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "bench/harness/topology.h"

namespace weir::bench {

// Seconds, summed over CPUs.
struct CpuUse {
  double all = 0;
  double busy = 0;  // With anybody's work, or taken by the hypervisor.
  double own = 0;   // This process's part of that.
};

// From the text of /proc/stat. It leaves `own` at 0.
CpuUse cpu_use_in(const std::string& stat, const std::vector<Cpu>& cpus);

// The context entries that describe a run with that use, and those times from core to core.
std::map<std::string, std::string> judge_conditions(const CpuUse& use,
                                                    std::vector<double> distances_ns);

class Conditions {
 public:
  Conditions();

  // Call it between rows. Ten times a second at most, it takes half a millisecond.
  void look();

  [[nodiscard]] std::map<std::string, std::string> so_far() const;

 private:
  CpuUse at_start_;
  std::vector<double> distances_ns_;
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace weir::bench
