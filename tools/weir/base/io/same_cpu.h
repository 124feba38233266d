// Makes programs start on one CPU, so that their times can be compared. Left alone, the system
// starts each on whichever CPU is idle, and the CPUs of a shared host differ from moment to moment.
#pragma once

namespace weir::tool::io {

// While one exists, the calling thread stays on the CPU where it is, and the programs that it runs
// start there. They are not pinned: they may still use every CPU that the caller was allowed.
class SameCpuScope {
 public:
  SameCpuScope();
  SameCpuScope(const SameCpuScope&) = delete;
  SameCpuScope& operator=(const SameCpuScope&) = delete;
  ~SameCpuScope();

 private:
  bool holds_ = false;
};

// Gives the calling thread back the CPUs that a scope took from it. Safe between fork and exec.
void allow_all_cpus();

}  // namespace weir::tool::io
