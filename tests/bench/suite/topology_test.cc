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

TEST(Topology, NonsenseIsRefused) { EXPECT_FALSE(Topology::synthetic("cores please").ok()); }

}  // namespace
}  // namespace weir::bench
