#include "bench/harness/host.h"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "bench/harness/build_info.h"
#include "bench/harness/floors.h"
#include "bench/harness/system_file.h"
#include "bench/harness/timer.h"
#include "bench/harness/topology.h"

namespace weir::bench {
namespace {

std::string cpuinfo_field(const std::string& cpuinfo, absl::string_view name) {
  for (const absl::string_view line : absl::StrSplit(cpuinfo, '\n')) {
    const std::pair<absl::string_view, absl::string_view> field =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    if (absl::StripAsciiWhitespace(field.first) == name) {
      return std::string(absl::StripAsciiWhitespace(field.second));
    }
  }
  return {};
}

std::string ask_processor() {
#if defined(__x86_64__)
  std::array<unsigned, 4> words{};
  __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
  std::array<char, 13> hypervisor{};
  std::memcpy(hypervisor.data(), &words[1], 12);
  return hypervisor.data();
#elif defined(__aarch64__) && defined(__linux__)
  if ((getauxval(AT_HWCAP) & HWCAP_CPUID) == 0) return {};
  std::uint64_t midr = 0;
  asm volatile("mrs %0, midr_el1" : "=r"(midr));
  return absl::StrFormat("midr:%08x", midr);
#else
  return {};
#endif
}

std::string atomics_flavour() {
#if defined(__x86_64__)
  return "lock prefix";
#elif defined(__ARM_FEATURE_ATOMICS)
  return "LSE";
#elif defined(__aarch64__) && defined(__linux__)
  // On Linux both compilers call helpers that choose at run time, unless told not to.
  if (absl::StrContains(build_flags(), "-mno-outline-atomics")) return "LL/SC";
  return (getauxval(AT_HWCAP) & HWCAP_ATOMICS) != 0 ? "outline, LSE" : "outline, LL/SC";
#else
  return "unknown";
#endif
}

internal::HostEvidence gather_evidence(const char* reported_machine) {
  internal::HostEvidence evidence{
      .architecture = reported_machine,
      // An emulator answers uname() itself, but lets this file through.
      .kernel_architecture = system_file("/proc/sys/kernel/arch"),
      .cpuinfo = system_file("/proc/cpuinfo"),
      .processor = ask_processor(),
      .firmware = absl::StrCat(system_file("/proc/device-tree/compatible"),
                               system_file("/sys/class/dmi/id/sys_vendor"))};
#if defined(__x86_64__)
  evidence.architecture = "x86_64";
#elif defined(__aarch64__)
  evidence.architecture = "aarch64";
#endif
  return evidence;
}

// The median of several short attempts, since a busy machine can spoil any one of them.
std::optional<double> core_to_core_latency(const Placement& pair) {
  if (pair.cpus[0] == pair.cpus[1]) return std::nullopt;
  std::vector<double> attempts;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Sample sample = time_cache_line_crossing(pair, std::chrono::milliseconds(2));
    if (sample.operations == 0) continue;
    attempts.push_back(sample.seconds * 1e9 / static_cast<double>(sample.operations));
  }
  if (attempts.empty()) return std::nullopt;
  std::sort(attempts.begin(), attempts.end());
  return attempts[(attempts.size() - 1) / 2];
}

}  // namespace

std::string internal::emulation_of(const HostEvidence& evidence) {
  const bool arm = evidence.architecture == "aarch64";
  const bool arm_cpuinfo = !cpuinfo_field(evidence.cpuinfo, "CPU implementer").empty();
  const std::string x86_vendor = cpuinfo_field(evidence.cpuinfo, "vendor_id");
  std::string machine = evidence.kernel_architecture;
  if (machine.empty() && arm && !x86_vendor.empty()) machine = "x86_64";
  if (machine.empty() && evidence.architecture == "x86_64" && arm_cpuinfo) machine = "aarch64";
  if (!machine.empty() && machine != evidence.architecture) {
    return absl::StrCat(evidence.architecture, " emulated on ", machine);
  }
  // Arm reserves implementer 0 for software, and QEMU's default processor uses it.
  if (evidence.processor == "TCGTCGTCGTCG" || absl::StartsWith(evidence.processor, "midr:00")) {
    return absl::StrCat(evidence.architecture, " emulated by QEMU");
  }
  if (x86_vendor == "VirtualApple") return "x86_64 emulated by Rosetta";
  // A whole emulated machine can imitate a real core, and looks the same with KVM as without. A
  // doubt must not pass as a measurement.
  if (arm && (absl::StrContains(evidence.firmware, "dummy-virt") ||
              absl::StartsWith(evidence.firmware, "QEMU"))) {
    return "aarch64 in a QEMU machine, possibly emulated";
  }
  return "none";
}

std::string internal::cpu_of(const HostEvidence& evidence) {
  const std::string implementer = cpuinfo_field(evidence.cpuinfo, "CPU implementer");
  std::string name = cpuinfo_field(evidence.cpuinfo, "model name");
  if (!implementer.empty()) {
    name = absl::StrCat("ARM64 implementer ", implementer, " part ",
                        cpuinfo_field(evidence.cpuinfo, "CPU part"));
  }
  if (name.empty()) name = "unknown";
  // Marked here too, for readers that know only this field.
  return emulation_of(evidence) == "none" ? name : absl::StrCat("EMULATED (", name, ")");
}

Host describe_host() {
  utsname system{};
  uname(&system);
  const internal::HostEvidence evidence = gather_evidence(system.machine);
  const Topology& topology = Topology::host();
  const bool pinned = ScopedPin(topology.cpus().front().id).pinned();
  return {.cpu = internal::cpu_of(evidence),
          .architecture = evidence.architecture,
          .topology = topology.describe(),
          .cpu_quota = topology.quota(),
          .placement =
              pinned ? "pinned to " + describe(topology.place(topology.cpus().size())) : "unpinned",
          .core_to_core_ns = core_to_core_latency(topology.place(2)),
          .timer_tick_ns = nanoseconds_per_tick(),
          .system = absl::StrCat(system.sysname, " ", system.release),
          .compiler = build_compiler(),
          .flags = build_flags(),
          .commit = build_commit(),
          .atomics = atomics_flavour(),
          .emulation = internal::emulation_of(evidence)};
}

std::map<std::string, std::string> to_context(const Host& host) {
  return {{"weir_cpu", host.cpu},
          {"weir_architecture", host.architecture},
          {"weir_topology", host.topology},
          {"weir_cpu_quota", host.cpu_quota ? absl::StrCat(*host.cpu_quota) : "none"},
          {"weir_placement", host.placement},
          {"weir_core_to_core_ns",
           host.core_to_core_ns ? absl::StrFormat("%.1f", *host.core_to_core_ns) : "unknown"},
          {"weir_timer_tick_ns", absl::StrFormat("%.2f", host.timer_tick_ns)},
          {"weir_system", host.system},
          {"weir_compiler", host.compiler},
          {"weir_flags", host.flags},
          {"weir_commit", host.commit},
          {"weir_atomics", host.atomics},
          {"weir_emulation", host.emulation}};
}

}  // namespace weir::bench
