// What a run says of the machine that it had.
#include "bench/harness/conditions.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "bench/harness/quota.h"
#include "tests/bench/suite/machines.h"

namespace weir::bench {
namespace {

std::optional<double> quota_with(const std::map<std::string, std::string>& files) {
  const std::string root = testing::TempDir() + "weir-quota-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text << '\n';
  }
  const std::optional<double> quota = cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(Quota, IsTheTightestOfTheGroupAndThoseAboveIt) {
  EXPECT_EQ(quota_with({{"/proc/self/cgroup", "0::/pod/app/job"},
                        {"/sys/fs/cgroup/pod/cpu.max", "150000 100000"},
                        {"/sys/fs/cgroup/pod/app/cpu.max", "400000 100000"},
                        {"/sys/fs/cgroup/pod/app/job/cpu.max", "max 100000"}}),
            1.5);
}

TEST(Quota, IsFoundAtTheMountInAVersion1Container) {
  std::map<std::string, std::string> files{
      {"/proc/self/cgroup", "5:cpuset:/docker/abc\n4:cpu,cpuacct:/docker/abc"},
      {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000"},
      {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}};
  EXPECT_EQ(quota_with(files), 0.5);
  files["/sys/fs/cgroup/cpu/cpu.cfs_quota_us"] = "-1";
  EXPECT_EQ(quota_with(files), std::nullopt);
  EXPECT_EQ(quota_with({}), std::nullopt);
}

TEST(Quota, CountsTowardOversubscription) {
  const Topology limited = machine("core:8 pu:1").with_quota(2.5);
  EXPECT_EQ(describe(limited.place(2)), "CPUs 0,1");
  EXPECT_EQ(describe(limited.place(3)), "CPUs 0,1,2, oversubscribed");
  EXPECT_TRUE(limited.with_quota(1).pairs().front().oversubscribed);
}

TEST(Conditions, OnlyTheAllowedCpusCountAndStolenTimeIsBusy) {
  const CpuUse use = cpu_use_in(
      "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 100 0 0 200 50 0 0 50 7 7\ncpu1 900 0 0 0 0 0 0 0 0 0\n",
      machine("core:1 pu:1").cpus());
  EXPECT_DOUBLE_EQ(use.busy / use.all, 150.0 / 400);
}

TEST(Conditions, TheMachineIsBusyWhenOthersTakeATenthOfIt) {
  EXPECT_EQ(judge_conditions({.all = 10, .busy = 9.5, .own = 9}, {})["weir_busy"], "no");
  EXPECT_EQ(judge_conditions({.all = 10, .busy = 9.5, .own = 7}, {})["weir_busy"], "yes");
  EXPECT_EQ(judge_conditions({.all = 0.1, .busy = 0.1}, {})["weir_busy"], "unknown");
}

TEST(Conditions, OneOddLookIsNoChangeOfDistance) {
  EXPECT_EQ(judge_conditions({}, {35, 36, 900, 37, 35})["weir_distance_changed"], "no");
  EXPECT_EQ(judge_conditions({}, {35, 36, 230, 228, 231})["weir_distance_changed"], "yes");
  EXPECT_EQ(judge_conditions({}, {35})["weir_distance_changed"], "unknown");
}

}  // namespace
}  // namespace weir::bench
