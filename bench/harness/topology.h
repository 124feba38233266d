// The CPUs that this process may use, and where to put threads on them. A Topology is a plain
// value, so a made-up machine can be planned for on any real one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/harness/work.h"

struct hwloc_topology;

namespace weir::bench {

// One hardware thread. Equal `core`, `cache` or `package` numbers mean that it is shared.
struct Cpu {
  unsigned id = 0;  // The operating system's number.
  unsigned core = 0;
  unsigned cache = 0;  // The last level.
  unsigned package = 0;
  unsigned kind = 0;  // 0 for the most powerful cores. Those within a tenth are one kind.
};

// Thread i runs on cpus[i].
struct Placement {
  std::string name;
  std::vector<unsigned> cpus;
  bool oversubscribed = false;
};

class Topology {
 public:
  // This machine, within the process's CPU set as it was at the first call.
  static const Topology& host();
  // A machine in hwloc's notation, such as "pack:2 l3:4 core:8 pu:2".
  static absl::StatusOr<Topology> synthetic(const std::string& description);
  // `machine` must be loaded.
  static Topology from_hwloc(hwloc_topology* machine);

  // In the order that place() uses them.
  [[nodiscard]] const std::vector<Cpu>& cpus() const { return cpus_; }

  // The CPUs' worth of time that a container allows. More threads than that are oversubscribed.
  [[nodiscard]] std::optional<double> quota() const { return quota_; }
  [[nodiscard]] Topology with_quota(std::optional<double> quota) const;

  // The default placement: a core each, powerful and near ones first; then their SMT siblings;
  // then round again, which is oversubscription.
  [[nodiscard]] Placement place(std::size_t threads) const;

  // One pair of CPUs for each relation that this machine has: "smt", "shared-cache",
  // "cross-cache", "cross-socket", "big-little" and "little".
  [[nodiscard]] std::vector<Placement> pairs() const;

  // The powers of two below the number of CPUs, the number of cores, and the number of CPUs.
  [[nodiscard]] std::vector<std::size_t> thread_counts() const;

  // Such as "2 packages, 8 last-level caches, 64 cores, 128 CPUs".
  [[nodiscard]] std::string describe() const;

 private:
  explicit Topology(std::vector<Cpu> cpus);

  [[nodiscard]] bool oversubscribes(std::size_t threads) const;

  std::vector<Cpu> cpus_;
  std::optional<double> quota_;
};

// Such as "CPUs 0,1" or "CPUs 0,1,0,1, oversubscribed".
std::string describe(const Placement& placement);

// Keeps the calling thread on one CPU until destroyed. Threads that it starts meanwhile inherit
// that. The calling thread's Work runs at the rate of that CPU's kind.
class ScopedPin {
 public:
  // Calibrates Work on each kind of core, once. Otherwise the first pin spends those milliseconds.
  static void prepare();

  explicit ScopedPin(unsigned cpu);
  ScopedPin(const ScopedPin&) = delete;
  ScopedPin& operator=(const ScopedPin&) = delete;
  ~ScopedPin();

  // False where the system refuses, or has no way to pin.
  [[nodiscard]] bool pinned() const { return !previous_.empty(); }

 private:
  ScopedWorkRate work_rate_;
  std::vector<unsigned> previous_;  // Empty unless pinned.
};

}  // namespace weir::bench
