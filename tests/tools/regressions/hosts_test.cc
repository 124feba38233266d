// Which hosts count as emulated, and that compare and history agree on which are comparable.
#include <gmock/gmock.h>

#include "bench/harness/host.h"
#include "tests/tools/regressions/samples.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/formats/results/host.h"

namespace weir::test {
namespace {

using tool::io::cat;

// Asks compare and history about a doubling between two contexts, and expects one answer.
bool comparable(const std::string& before, const std::string& after,
                const std::vector<std::string>& host = {}) {
  const Scratch scratch;
  const auto exit_of = [&](const std::vector<std::string>& arguments) {
    return run_weir(arguments, scratch.path()).exit_code;
  };
  scratch.write("0.json", results_of(repeated("a", 100), before));
  scratch.write("1.json", results_of(repeated("a", 200), after));
  for (int commit = 0; commit < 16; ++commit) {
    std::vector<std::string> add{"history", "add", cat(commit / 8, ".json"), "--commit",
                                 cat(commit)};
    add.insert(add.end(), host.begin(), host.end());
    EXPECT_EQ(exit_of(add), 0);
  }
  const bool compared = exit_of({"compare", "0.json", "1.json", "--no-step-summary"}) == 1;
  EXPECT_EQ(exit_of({"history", "changes", "--fail-within=16"}), compared ? 1 : 0);
  return compared;
}

// Of an ARM64 guest with these files.
std::string emulation_with(const std::vector<std::pair<const char*, const char*>>& files) {
  const Scratch root;
  root.write("proc/sys/kernel/arch", "aarch64\n");
  root.write("proc/cpuinfo", "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n");
  for (const auto& [path, text] : files) root.write(path, text);
  bench::internal::HostEvidence evidence = bench::internal::read_evidence(root.path());
  evidence.architecture = "aarch64";
  return bench::internal::emulation_of(evidence);
}

constexpr std::pair kQemu{"sys/class/dmi/id/sys_vendor", "QEMU\n"};
constexpr std::pair kVirtualBoard{"proc/device-tree/compatible", "linux,dummy-virt"};
constexpr const char* kProduct = "sys/class/dmi/id/product_name";
constexpr const char* kCore = "sys/devices/system/cpu/cpu0/of_node/compatible";

TEST(Hosts, AGuestOnTheHostsOwnCoreIsNotEmulated) {
  using testing::HasSubstr;
  EXPECT_EQ(emulation_with({kVirtualBoard, {kCore, "arm,arm-v8"}}), "none");
  EXPECT_EQ(emulation_with({kVirtualBoard, {kCore, "arm,armv8"}}), "none");
  EXPECT_EQ(emulation_with({kQemu, {"proc/cpuinfo", "CPU implementer\t: 0x61\n"}}), "none");
  EXPECT_THAT(emulation_with({kVirtualBoard, {kCore, "arm,neoverse-n1"}}), HasSubstr("emulated"));
  EXPECT_THAT(emulation_with({kVirtualBoard, {kCore, "arm,arm-v8"}, {"proc/sys/kernel/arch", "x"}}),
              HasSubstr("emulated"));
}

TEST(Hosts, ApplesBlankProcessorIsNotQemus) {
  const auto verdict = [](const char* part, const char* midr, const char* firmware) {
    return bench::internal::emulation_of(
        {.architecture = "aarch64",
         .cpuinfo = cat("CPU implementer\t: 0x00\nCPU part\t: ", part),
         .processor = midr,
         .firmware = firmware});
  };
  EXPECT_EQ(verdict("0x000", "midr:00000000", ""), "none");
  EXPECT_EQ(verdict("0x000", "midr:000f0000", "linux,dummy-virt"), "none");
  // qemu-user inside such a guest, and qemu-system.
  EXPECT_EQ(verdict("0x000", "midr:000f0510", ""), "aarch64 emulated by QEMU");
  EXPECT_EQ(verdict("0x051", "midr:000f0510", "linux,dummy-virt"), "aarch64 emulated by QEMU");
}

TEST(Hosts, AreNamedAfterEveryModelThatTheProcessMayUse) {
  using bench::internal::cpu_of;
  bench::internal::HostEvidence arm;
  int id = 0;
  for (const char* part : {"0xd87", "0xd87", "0xd85"}) {
    arm.cpuinfo +=
        cat("processor\t: ", id++, "\nCPU implementer\t: 0x41\nCPU part\t: ", part, "\n\n");
  }
  const std::string little = "ARM64 implementer 0x41 part 0xd87";
  const std::string big = "ARM64 implementer 0x41 part 0xd85";
  EXPECT_EQ(cpu_of(arm, {0, 1, 2}), big + " + " + little);
  EXPECT_EQ(cpu_of(arm, {0, 1}), little);
  EXPECT_EQ(cpu_of(arm, {2}), big);
  EXPECT_EQ(cpu_of(arm, {9}), little);
  EXPECT_EQ(cpu_of({.cpuinfo = "processor: 0\nmodel name: Chip\n\nprocessor: 1\nmodel name: Chip"},
                   {0, 1}),
            "Chip");
}

TEST(Hosts, ResultsUnderKvmAreJudgedAndEmulatedOnesAreNot) {
  const auto context = [](const char* product) {
    return cat(R"("num_cpus": 2, "weir_emulation": ")",
               emulation_with({kQemu, {kProduct, product}}), '"');
  };
  const std::string kvm = context("KVM Virtual Machine\n");
  const std::string emulated = context("QEMU Virtual Machine\n");
  EXPECT_TRUE(comparable(kvm, kvm));
  EXPECT_FALSE(comparable(kvm, emulated));
  EXPECT_FALSE(comparable(emulated, emulated, {"--host=runner"}));
}

TEST(Hosts, WhatOneFileDoesNotSayIsPassedOver) {
  const std::string bare = R"("num_cpus": 2)";
  const std::string full = bare + R"(, "weir_cpu": "Chip, fast", "weir_architecture": "x86_64",
      "caches": [{"type": "Data", "level": 1, "size": 32768}], "weir_topology": "2 CPUs")";
  EXPECT_TRUE(comparable(bare, full));
  EXPECT_FALSE(comparable(full, full + R"(, "weir_cpu_quota": "1")"));
  EXPECT_FALSE(comparable(bare + R"(, "cpu_model": "Other")", full));
}

TEST(Hosts, CachesThatAnOldLibraryCountedInThousandsAreTheSameCaches) {
  const auto with = [](std::uint64_t first, std::uint64_t last) {
    return cat(R"("num_cpus": 4, "caches": [{"type": "Data", "level": 1, "size": )", first,
               R"(}, {"type": "Unified", "level": 3, "size": )", last, "}]");
  };
  const std::string today = with(32'768, 33'554'432);
  EXPECT_TRUE(comparable(with(32'000, 32'768'000), today));
  EXPECT_TRUE(comparable(with(32'000'000, 32'768'000'000), today));
  EXPECT_TRUE(comparable(with(32'768'000, 33'554'432'000), today));
  EXPECT_FALSE(comparable(with(48'000, 32'768'000), today));
  // As a history has recorded them.
  const std::string kind = "4 CPUs, L1d 32K L3 32M";
  const std::string old_kind = "4 CPUs, L1d 32000 L3 32000K";
  const auto hosts = tool::results::join_kinds({kind, old_kind});
  EXPECT_EQ(hosts.at(kind), hosts.at(old_kind));
}

TEST(Hosts, AKindThatFitsSeveralHostsJoinsNone) {
  for (const auto& [kind, host] :
       tool::results::join_kinds({"A, 2 CPUs", "B, 2 CPUs", "2 CPUs", "a name", "C, 4 CPUs"})) {
    EXPECT_EQ(host, kind);
  }
}

}  // namespace
}  // namespace weir::test
