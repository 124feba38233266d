#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <vector>

#include "tests/bench/suite/machines.h"

namespace weir::bench {
namespace {

using testing::ElementsAre;
using Pairs = std::map<std::string, std::vector<unsigned>>;

Pairs pairs_of(const Topology& topology) {
  Pairs pairs;
  for (const Placement& pair : topology.pairs()) pairs[pair.name] = pair.cpus;
  return pairs;
}

// A digit for each CPU, in the order of their numbers.
std::string kinds_of(const Topology& topology) {
  std::string kinds(topology.cpus().size(), '?');
  for (const Cpu& cpu : topology.cpus()) kinds.at(cpu.id) = static_cast<char>('0' + cpu.kind);
  return kinds;
}

TEST(Topology, OneCpuIsSharedAndHasNoPairs) {
  const Topology one = machine("core:1 pu:1");
  EXPECT_THAT(one.thread_counts(), ElementsAre(1));
  EXPECT_TRUE(one.pairs().empty());
  EXPECT_EQ(describe(one.place(1)), "CPU 0");
  EXPECT_EQ(describe(one.place(2)), "CPUs 0,0, oversubscribed");
}

TEST(Topology, EveryCoreIsUsedBeforeAnySibling) {
  const Topology smt = machine("pack:1 l3:1 core:3 pu:2");
  EXPECT_EQ(describe(smt.place(6)), "CPUs 0,2,4,1,3,5");
  EXPECT_EQ(describe(smt.place(7)), "CPUs 0,2,4,1,3,5,0, oversubscribed");
  EXPECT_THAT(smt.thread_counts(), ElementsAre(1, 2, 3, 4, 6));
  EXPECT_EQ(pairs_of(smt), (Pairs{{"shared-cache", {0, 2}}, {"smt", {0, 1}}}));
}

TEST(Topology, SiblingsAreFoundHoweverTheyAreNumbered) {
  const Topology smt = machine("pack:1 l3:1 core:2 pu:2(indexes=0,2,1,3)");
  EXPECT_EQ(pairs_of(smt), (Pairs{{"shared-cache", {0, 1}}, {"smt", {0, 2}}}));
}

TEST(Topology, ALargeServerHasEveryDistance) {
  const Topology server = machine("pack:2 l3:4 l2:8 core:1 pu:2");
  EXPECT_EQ(server.describe(), "2 packages, 8 last-level caches, 64 cores, 128 CPUs");
  EXPECT_THAT(server.thread_counts(), ElementsAre(1, 2, 4, 8, 16, 32, 64, 128));
  EXPECT_EQ(pairs_of(server), (Pairs{{"smt", {0, 1}},
                                     {"shared-cache", {0, 2}},
                                     {"cross-cache", {0, 16}},
                                     {"cross-socket", {0, 64}}}));
}

TEST(Topology, BigCoresComeFirst) {
  const Topology board = four_little_and_two_big();
  EXPECT_EQ(describe(board.place(3)), "CPUs 4,5,0");
  EXPECT_THAT(board.describe(), testing::HasSubstr("6 cores of 2 kinds"));
  EXPECT_EQ(pairs_of(board),
            (Pairs{{"shared-cache", {4, 5}}, {"big-little", {4, 0}}, {"little", {0, 1}}}));
}

// The kinds are those of hwloc's tests/hwloc/linux/nvidia-dgx-gb10-nomidr.output.
TEST(Topology, AGb10HasTenBigCoresAndTenLittle) {
  const Topology gb10 = machine("pack:1 l3:2 core:10 pu:1", {{"0-4", "718", "2808"},
                                                             {"10-14", "731", "2808"},
                                                             {"5-9", "997", "3900"},
                                                             {"15-18", "1017", "3900"},
                                                             {"19", "1024", "3900"}});
  EXPECT_EQ(kinds_of(gb10), "11111000001111100000");
  EXPECT_EQ(pairs_of(gb10), (Pairs{{"shared-cache", {5, 6}},
                                   {"cross-cache", {5, 15}},
                                   {"big-little", {5, 0}},
                                   {"little", {0, 1}}}));
}

// The kinds are those of hwloc's tests/hwloc/x86/Intel-RaptorLake-Corei7-1370P.xml.
TEST(Topology, IntelsCoreTypesAreKindsWithoutAnyFigure) {
  EXPECT_EQ(kinds_of(machine("core:20 pu:1",
                             {{"12-19", "", "", "IntelAtom"}, {"0-11", "", "", "IntelCore"}})),
            "00000000000011111111");
}

TEST(Topology, FavouredCoresAreNoKindButAnotherDesignIs) {
  EXPECT_EQ(kinds_of(machine("core:6 pu:1", {{"5", "1024", "2500", "IntelAtom"},
                                             {"4", "1024", "5400", "IntelAtom"},
                                             {"0-1", "1024", "5500", "IntelCore"},
                                             {"2-3", "1024", "5800", "IntelCore"}})),
            "000012");
}

TEST(Topology, APhoneKeepsItsThreeKinds) {
  EXPECT_EQ(
      kinds_of(machine("core:8 pu:1",
                       {{"0-3", "280", "1800"}, {"4-6", "870", "2400"}, {"7", "1024", "2600"}})),
      "22221110");
}

TEST(Topology, SmallDifferencesDoNotAddUpToOneKind) {
  EXPECT_EQ(kinds_of(machine("core:3 pu:1", {{"0", "880"}, {"1", "950"}, {"2", "1024"}})), "100");
}

TEST(Topology, NonsenseIsRefused) { EXPECT_FALSE(Topology::synthetic("cores please").ok()); }

}  // namespace
}  // namespace weir::bench
