// Dumps in the shape that callgrind gives them on ARM64. tools/arm64 --counts tries the real thing.
#include <gmock/gmock.h>

#include "tools/weir/regress/profiles/profile.h"

namespace weir::tool::gate {
namespace {

using testing::Pair;

TEST(Callgrind, AMissedReturnMovesNoCostAndHidesNoAllocation) {
  // The return from malloc's first call is missed, so the loop at 0x1810 runs on under its name.
  // The branch to 0x9040 lies within malloc, and realloc calls malloc for itself.
  const Dump dump = parse_dump(R"(desc: Trigger: --dump-before=end
ob=bench
fn=main
cfn=loop
calls=0 0x1800
0x1500 999
fn=loop
0x1804 2
cob=libc
cfn=malloc
calls=1 0x9000
0x1808 999
ob=libc
fn=malloc
0x9004 300
0x1810 70
cfn=malloc
calls=9 0x9000
0x1808 999
cfn=malloc
calls=10 0x9040
0x9008 999
cfn=realloc
calls=5 0x9800
0x1814 999
fn=realloc
0x9804 50
cfn=malloc
calls=5 0x9000
0x9808 999
)");
  EXPECT_EQ(dump.trigger, "--dump-before=end");
  EXPECT_THAT(dump.profile.functions,
              testing::ElementsAre(Pair("loop", 72), Pair("malloc", 300), Pair("realloc", 50)));
  EXPECT_EQ(dump.profile.allocations, 15);
}

TEST(Callgrind, ACountThatCannotBeTrueIsRefused) {
  const Dump start{"--dump-before=benchmark::State::StartKeepRunning()"};
  const auto end = [](double instructions) {
    return Dump{"--dump-before=benchmark::State::FinishKeepRunning()", {{{"f", instructions}}}};
  };
  // Of two repetitions of 1,000 iterations. Negative if refused.
  const auto count = [](const std::vector<Dump>& dumps, double nanoseconds) {
    const std::vector<double> times{nanoseconds, nanoseconds};
    results::Results run;
    run.benchmarks.push_back(
        {.iterations = 1000, .metrics = {{"real_time", times}, {"cpu_time", times}}});
    const auto profile = profile_of_loop(dumps, run, run.benchmarks[0]);
    return profile.ok() ? profile->total() : -1;
  };
  EXPECT_EQ(count({start, end(9e6), start, end(2'678'000)}, 20'000), 2678);
  EXPECT_EQ(count({start, end(110), start, end(110)}, 20'000), -1);
  EXPECT_EQ(count({start, end(110), start, end(110)}, 5), 0.11);  // An empty loop.
  EXPECT_EQ(count({start, end(2e6), end(2e6)}, 20'000), -1);
  EXPECT_EQ(count({start, end(2e6), start}, 20'000), -1);
  // What follows the loop counts only where its end was missed.
  const Dump returned{"--dump-before=benchmark::internal::Increment(*", {{{"f", 5e6}}}};
  EXPECT_EQ(count({start, returned, start, end(2e6), returned}, 20'000), 2000);
  EXPECT_EQ(count({start, returned, start, returned, returned}, 20'000), 5000);
  EXPECT_EQ(count({}, 20'000), -1);
}

}  // namespace
}  // namespace weir::tool::gate
