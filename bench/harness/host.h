// The machine and the build that a measurement came from.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

namespace weir::bench {

struct Host {
  std::string cpu;           // Each model that the process may use, joined by " + ".
  std::string architecture;  // Of this program, which under emulation is not the machine's.
  std::string topology;
  std::optional<double> cpu_quota;  // A container's, in CPUs.
  std::string placement;  // The order in which threads are given CPUs, or that they are unpinned.
  std::optional<double> core_to_core_ns;  // One way, between the first two CPUs of that order.
  double timer_tick_ns = 0;
  double timer_step_ns = 0;  // The least time that the counter can tell.
  std::string system;
  std::string compiler;
  std::string flags;
  std::string commit;     // Ends in "-dirty" if tracked files had changed; or "unknown".
  std::string atomics;    // On ARM64: LSE, LL/SC, or outline calls and which of the two they use.
  std::string emulation;  // "none", or why the times say nothing about `architecture`.

  [[nodiscard]] bool emulated() const { return emulation != "none"; }
};

// Takes about 20 ms, most of it to time a cache line crossing cores.
Host describe_host();

// The host as entries of a result file's context; every key starts with "weir_".
std::map<std::string, std::string> to_context(const Host& host);

namespace internal {

// What a program can learn of the machine under it.
struct HostEvidence {
  std::string architecture{};         // The one that it was compiled for.
  std::string kernel_architecture{};  // Empty if the kernel does not say.
  std::string cpuinfo{};              // The text of /proc/cpuinfo.
  std::string processor{};  // What the processor itself answers: its hypervisor, or its MIDR.
  std::string firmware{};   // The device tree's "compatible", or the firmware's vendor and product.
  std::string core{};       // The device tree's "compatible" for the first CPU.
};

// All but `architecture` and `processor`, from the /proc and /sys that are under `root`.
HostEvidence read_evidence(const std::string& root);

std::string emulation_of(const HostEvidence& evidence);
std::string cpu_of(const HostEvidence& evidence, const std::set<unsigned>& allowed_cpus);

}  // namespace internal
}  // namespace weir::bench
