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
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "bench/harness/build_info.h"
#include "bench/harness/floors.h"
#include "bench/harness/system_file.h"
#include "bench/harness/timer.h"
#include "bench/harness/topology.h"

namespace weir::bench {
namespace {

std::string cpuinfo_field(absl::string_view cpuinfo, absl::string_view name) {
  for (const absl::string_view line : absl::StrSplit(cpuinfo, '\n')) {
    const std::pair<absl::string_view, absl::string_view> field =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    if (absl::StripAsciiWhitespace(field.first) == name) {
      return std::string(absl::StripAsciiWhitespace(field.second));
    }
  }
  return {};
}

// Of the first processor in this text; empty if it names none.
std::string model_in(absl::string_view cpuinfo) {
  const std::string implementer = cpuinfo_field(cpuinfo, "CPU implementer");
  if (implementer.empty()) return cpuinfo_field(cpuinfo, "model name");
  return absl::StrCat("ARM64 implementer ", implementer, " part ",
                      cpuinfo_field(cpuinfo, "CPU part"));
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
  internal::HostEvidence evidence = internal::read_evidence("");
  evidence.processor = ask_processor();
  evidence.architecture = reported_machine;
#if defined(__x86_64__)
  evidence.architecture = "x86_64";
#elif defined(__aarch64__)
  evidence.architecture = "aarch64";
#endif
  return evidence;
}

// Arm reserves implementer 0 for software. QEMU's default processor has it with part 'Q', and
// Apple's hypervisor with part 0. The digits are implementer (2), variant, architecture, part (3).
bool is_qemus_processor(absl::string_view processor) {
  return processor == "TCGTCGTCGTCG" ||
         (absl::StartsWith(processor, "midr:00") && absl::ClippedSubstr(processor, 9, 3) != "000");
}

// QEMU names its machine after KVM only when it uses KVM. A guest without firmware has only the
// device tree, where an imitated core has its model's name and the host's own has a generic one, in
// Firecracker and Cloud Hypervisor too. QEMU imitates no core of Apple's, implementer 0x61,
// nor the blank one that a guest sees on an M1 or M2.
bool runs_on_the_hosts_core(const internal::HostEvidence& evidence) {
  return absl::StrContains(evidence.firmware, "KVM Virtual Machine") ||
         absl::StartsWith(evidence.core, "arm,arm-v8") ||
         absl::StartsWith(evidence.core, "arm,armv8") ||
         cpuinfo_field(evidence.cpuinfo, "CPU implementer") == "0x61" ||
         model_in(evidence.cpuinfo) == "ARM64 implementer 0x00 part 0x000";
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

internal::HostEvidence internal::read_evidence(const std::string& root) {
  const auto file = [&](const char* path) { return system_file(root + path); };
  // An emulator answers uname() itself, but lets the kernel's file through.
  return {.kernel_architecture = file("/proc/sys/kernel/arch"),
          .cpuinfo = file("/proc/cpuinfo"),
          .firmware = absl::StrCat(file("/proc/device-tree/compatible"),
                                   file("/sys/class/dmi/id/sys_vendor"),
                                   file("/sys/class/dmi/id/product_name")),
          .core = file("/sys/devices/system/cpu/cpu0/of_node/compatible")};
}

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
  if (is_qemus_processor(evidence.processor)) {
    return absl::StrCat(evidence.architecture, " emulated by QEMU");
  }
  if (x86_vendor == "VirtualApple") return "x86_64 emulated by Rosetta";
  if (runs_on_the_hosts_core(evidence)) return "none";
  // A whole emulated machine can imitate a real core. A doubt must not pass as a measurement.
  if (arm && (absl::StrContains(evidence.firmware, "dummy-virt") ||
              absl::StartsWith(evidence.firmware, "QEMU"))) {
    return "aarch64 in a QEMU machine, possibly emulated";
  }
  return "none";
}

std::string internal::cpu_of(const HostEvidence& evidence, const std::set<unsigned>& allowed_cpus) {
  std::set<std::string> models;
  for (const absl::string_view entry : absl::StrSplit(evidence.cpuinfo, "\n\n")) {
    unsigned id = 0;
    if (absl::SimpleAtoi(cpuinfo_field(entry, "processor"), &id) && allowed_cpus.contains(id)) {
      models.insert(model_in(entry));
    }
  }
  models.erase("");
  // A container may number its processors afresh.
  std::string name = models.empty() ? model_in(evidence.cpuinfo) : absl::StrJoin(models, " + ");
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
  std::set<unsigned> allowed_cpus;
  for (const Cpu& cpu : topology.cpus()) allowed_cpus.insert(cpu.id);
  return {.cpu = internal::cpu_of(evidence, allowed_cpus),
          .architecture = evidence.architecture,
          .topology = topology.describe(),
          .cpu_quota = topology.quota(),
          .placement =
              pinned ? "pinned to " + describe(topology.place(topology.cpus().size())) : "unpinned",
          .core_to_core_ns = core_to_core_latency(topology.place(2)),
          .timer_tick_ns = nanoseconds_per_tick(),
          .timer_step_ns = nanoseconds_per_step(),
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
          {"weir_timer_step_ns", absl::StrFormat("%.2f", host.timer_step_ns)},
          {"weir_system", host.system},
          {"weir_compiler", host.compiler},
          {"weir_flags", host.flags},
          {"weir_commit", host.commit},
          {"weir_atomics", host.atomics},
          {"weir_emulation", host.emulation}};
}

}  // namespace weir::bench
