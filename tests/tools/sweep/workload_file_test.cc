#include "tests/support/mutate.h"
#include "tests/tools/sweep/sweeping.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/commands/sweep/inputs.h"

namespace weir::tool::sweep {
namespace {

using WorkloadFile = Sweeping;
using testing::HasSubstr;

// A file of version 1 must always give these runs.
constexpr std::string_view kVersion1 = R"(version: 1
name: orders
phases:
  - {duration: 90ms, rate: 500/s}
  - {duration: 10ms, rate: 8k/s, arrivals: constant}
size: 2KiB
service-time: 500us
max-bytes: 20kB
strategy: [reject, drop-oldest]
load: [0.5, 2]
)";

TEST_F(WorkloadFile, MeansWhatTheSameFlagsDoHoweverItWasSaved) {
  const io::Json expected = to_json(simulated(
      "--phases 90ms@500/s,10ms@8k/s@constant --size 2048 --drain-rate 2000 --max-bytes 20000 "
      "--strategy reject,drop-oldest --load 0.5,2"))["runs"];
  ASSERT_EQ(expected.items().size(), 4U);
  for (const std::string& text : {std::string(kVersion1), test::as_saved_on_windows(kVersion1)}) {
    EXPECT_EQ(to_json(simulated("", {scratch_.write("w.yaml", text)}))["runs"], expected);
  }
}

TEST_F(WorkloadFile, AFlagOverridesItAndDisplacesAnAlternative) {
  const Result result =
      simulated("--drain-rate 100 --load 3 --max-count 5", {scratch_.write("w.yaml", kVersion1)});
  EXPECT_EQ(result.workload.name, "orders");
  EXPECT_EQ(result.runs.at(0).arrival_rate, 300);
  EXPECT_EQ(result.workload.max_count, 5U);
  EXPECT_EQ(result.workload.max_bytes, 20'000U);
}

TEST_F(WorkloadFile, ItsTraceIsFoundBesideIt) {
  scratch_.write("sub/t.csv", "time,bytes\n0,1\n1,2\n");
  const std::string path =
      scratch_.write("sub/w.yaml", "trace: t.csv\nload: 1\nstrategy: reject\n");
  EXPECT_EQ(simulated("", {path}).runs.at(0).offered, (bench::Tally{2, 3}));
}

TEST_F(WorkloadFile, AFaultGetsItsPlaceAndCause) {
  for (const auto& [text, error] : std::vector<std::pair<std::string, std::string>>{
           {"seed: 1\nmax-cuont: 5\n", "did you mean \"max-count\""},
           {"max_bytes: 5MB\n", "did you mean \"max-bytes\""},
           {"phases:\n  - {duration: 1s, rat: 5}\n", "did you mean \"rate\""},
           {"seed: 1\nsize: big\n", "w.yaml:2:7: size"},
           {"stall-for: 100\n", "w.yaml:1:12: stall-for"},
           {"max-loss: 1\n", "write 1% or 100%"},
           {"max-count: 1.000\n", "write 1000 or 1"},
           {"load: 1,5\n", "ambiguous"},
           {"seed:\n", "has no value"},
           {"seed: 1\nseed: 2\n", "w.yaml:2"},
           {"version: 2\n", "version"},
           {"- 1\n", "expected a workload's settings"},
           {"", "empty"},
           {"seed: " + std::string(10'000, '['), "w.yaml"}}) {
    EXPECT_THAT(error_of("", {scratch_.write("w.yaml", text)}), HasSubstr(error));
  }
}

TEST_F(WorkloadFile, ASettingWithoutEffectIsPointedOut) {
  const Result result = simulated("--messages 5 --load 1 --arrivals constant --burst-size 9");
  EXPECT_THAT(result.warnings,
              testing::Contains(testing::Field(&Warning::message, HasSubstr("burst-size"))));
}

TEST_F(WorkloadFile, DamageGivesAPlanOrAnErrorOfInput) {
  for (std::uint64_t seed = 0; seed < test::fuzz_rounds(200); ++seed) {
    const auto experiment =
        read_experiment({.files = {scratch_.write("w.yaml", test::mutate(kVersion1, seed))}});
    EXPECT_TRUE(experiment.ok() ? !experiment->loads.empty()
                                : cli::exit_for(experiment.status()) == cli::Exit::kBadInput)
        << seed << experiment.status();
  }
}

}  // namespace
}  // namespace weir::tool::sweep
