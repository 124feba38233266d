#include "tests/tools/azure/samples.h"
#include "tools/weir/commands/sweep/command.h"

namespace weir::test {
namespace {

// The one run of a sweep on the virtual clock. The sweep itself checks that its counts add up.
Json swept(const std::string& path, Flags flags) {
  const Scratch folder;
  flags.insert(flags.end(), {"--clock", "virtual", "--arrivals", "constant", "--load", "1", "--out",
                             folder.path(), "--spill-dir", folder.path()});
  return json_of(tool::sweep::sweep_command(), path, flags)["runs"].items().at(0);
}

TEST(AzureSweep, AnOfflineSubscriberLosesWhatExplainSays) {
  const Flags away{"--messages", "1300", "--offline-at", "0"};
  const Json bounded = swept(sample(kOneChain), away);
  EXPECT_EQ(bounded["strategy"], "DropOldest");
  EXPECT_EQ(bounded["evicted"], 300);
  EXPECT_EQ(bounded["remaining"], 1000);
  EXPECT_EQ(swept(sample(kNoStrategy), away)["remaining"], 1300);
  EXPECT_EQ(swept(sample(kKubernetes),
                  {"--messages", "1300", "--offline-at", "0", "--keys", "50"})["remaining"],
            1300);
}

TEST(AzureSweep, MemoryRefusesUnlessThereIsADiskBuffer) {
  const Flags large{"--messages", "100", "--size", "128KiB", "--offline-for", "1s"};
  const Json refused = swept(sample(kNoStrategy), large);
  EXPECT_EQ(refused["rejected"], 4);
  EXPECT_EQ(refused["delivered"], 96);
  EXPECT_EQ(swept(sample(kDiskBuffer), large)["delivered"], 100);
}

TEST(AzureSweep, WhatASessionsExpiryLosesCountsAsExpired) {
  const Scratch folder;
  const Json run = swept(folder.write("b.json", with_clients(R"("maxSessionExpirySeconds": 1)")),
                         {"--messages", "100", "--drain-rate", "10/s", "--offline-for", "4950ms"});
  EXPECT_NEAR(run["expired"].as_double().value(), 50, 1);  // Those of the first five seconds.
  EXPECT_EQ(run["expired"].as_uint().value() + run["delivered"].as_uint().value(), 100U);
}

}  // namespace
}  // namespace weir::test
