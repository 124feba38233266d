#include <array>
#include <cstdlib>

#include "tests/support/mutate.h"
#include "tests/tools/azure/samples.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/explain/command.h"

namespace weir::test {
namespace {

using ::testing::Contains;

Json explained(const std::string& path, const Flags& flags = {}) {
  return json_of(tool::explain::explain_command(), path, flags);
}

Json explained_text(const std::string& text, const Flags& flags = {}) {
  const Scratch folder;
  return explained(folder.write("broker", text), flags);
}

std::string refusal_of(const std::string& text, Flags flags = {}) {
  const Scratch folder;
  flags.push_back(folder.write("broker", text));
  const Outcome outcome = run_command(tool::explain::explain_command(), flags);
  EXPECT_EQ(outcome.exit_code, 2) << outcome;
  return outcome.err;
}

std::vector<std::string> findings_of(const Json& explanation, const char* field = "code") {
  std::vector<std::string> all;
  for (const Json& finding : explanation["findings"].items()) {
    all.emplace_back(finding[field].as_string().value());
  }
  return all;
}

// Delivered, evicted, rejected, and the first delivered.
std::array<std::uint64_t, 4> trial_of(const std::string& name, const Flags& flags) {
  const Json trial = explained(sample(name), flags)["trial"];
  return {trial["delivered"].as_uint().value(), trial["evicted"].as_uint().value(),
          trial["rejected"].as_uint().value(), trial["first_delivered"].as_uint().value_or(0)};
}

TEST(AzureExplain, GivesTheShardsAndTheRealCeilingOfEachSample) {
  const std::vector<std::tuple<std::string, Json, Json>> cases{
      {kOneChain, 1, 1000}, {kNoStrategy, 1, nullptr}, {kDiskBuffer, 1, nullptr},
      {kArm, 12, 60'000},   {kKubernetes, 4, 4000},    {kPreview, 2, nullptr}};
  const Scratch folder;
  for (const auto& [name, shards, ceiling] : cases) {
    const Json json = explained(sample(name));
    EXPECT_EQ(json["shards"], shards) << name;
    EXPECT_EQ(*json.find("max_queued_per_subscriber"), ceiling) << name;
    EXPECT_EQ(explained(folder.write(name, as_saved_on_windows(read_file(sample(name))))), json);
  }
}

TEST(AzureExplain, GivesWhereSpillAndBackPressureBegin) {
  const Json json = explained(sample(kDiskBuffer), {"--bytes", "1KiB"});
  EXPECT_EQ(json["back_pressure_bytes"], Json(12 << 20));
  EXPECT_EQ(json["back_pressure_messages"], Json(12 << 10));
  EXPECT_EQ(json["disk_bytes"], Json(500'000'000));
  EXPECT_EQ(json["max_packet_bytes"], Json(262'144));
  EXPECT_THAT(json["needs_new_deployment"].items(), Contains(Json("memoryProfile")));
}

TEST(AzureExplain, TheCeilingSaturates) {
  const Json json =
      explained_text(with_clients(R"("subscriberQueueLimit": {"length": 9223372036854775807,
                                               "strategy": "dropoldest"})"),
                     {"--shards", "4"});
  EXPECT_EQ(json["max_queued_per_subscriber"], Json(INT64_MAX));
  EXPECT_THAT(findings_of(json), Contains("back-pressure-before-length"));
}

TEST(AzureExplain, ReportsHazardsWithALengthThatDoesNothingFirst) {
  EXPECT_THAT(findings_of(explained(sample(kNoStrategy))),
              ElementsAre("length-without-strategy", "shards-assumed"));
  EXPECT_THAT(findings_of(explained(sample(kPreview))),
              ElementsAre("length-without-strategy", "redundancy-one"));
  EXPECT_THAT(findings_of(explained(sample(kArm))),
              ElementsAre("length-is-per-shard", "silent-eviction", "persistence-not-modelled"));
  EXPECT_THAT(findings_of(explained(sample(kOneChain), {"--bytes", "16MB"})),
              ElementsAre("back-pressure-before-length", "message-too-large", "silent-eviction"));
  EXPECT_THAT(findings_of(explained_text(with_clients(R"("maxPacketSizeBytes": 100000000,
                  "subscriberQueueLimit": {"strategy": "DropOldest"})"))),
              ElementsAre("strategy-without-length", "packet-size-capped", "shards-assumed"));
  for (const auto& [name, code] : {std::pair{kNoStrategy, 1}, {kOneChain, 0}}) {
    const Flags flags{sample(name), "--fail-on", "warning"};
    EXPECT_EQ(run_command(tool::explain::explain_command(), flags).exit_code, code);
  }
}

TEST(AzureExplain, ReadsDiskSizesAsAzureDoesAndWarnsOfOtherForms) {
  const auto disk = [](const std::string& size) {
    return R"({"diskBackedMessageBuffer": {"maxSize": ")" + size + "\"}}";
  };
  EXPECT_EQ(explained_text(disk("9E"))["disk_bytes"], Json(9'000'000'000'000'000'000));
  const Json binary = explained_text(disk("1Gi"));
  EXPECT_EQ(binary["disk_bytes"], Json(1 << 30));
  EXPECT_THAT(findings_of(binary), Contains("disk-size-form"));
  for (const char* size : {"10E", "0G", "G", "1.5G", "1GB", "-1G", "5 ", ""}) {
    EXPECT_THAT(refusal_of(disk(size)), HasSubstr("diskBackedMessageBuffer.maxSize: ")) << size;
  }
}

TEST(AzureExplain, ABadValueGetsItsPathItselfAndWhatIsAllowed) {
  EXPECT_THAT(refusal_of(R"({"properties": {"cardinality": {"backendChain": {"workers": 17}}}})"),
              HasSubstr("properties.cardinality.backendChain.workers: 17 is out of range; "
                        "allowed: 1 to 16"));
  for (const std::string length : {"0", "-5", "1.5", "9223372036854775808"}) {
    EXPECT_THAT(refusal_of(with_clients(R"("subscriberQueueLimit": {"length": )" + length + "}")),
                HasSubstr("subscriberQueueLimit.length: " + length +
                          " is not allowed; it must be a whole number from 1 to 922"));
  }
  EXPECT_THAT(refusal_of(with_clients(R"("subscriberQueueLimit": {"strategy": "DropNewest"})")),
              HasSubstr(R"("DropNewest" is not allowed; it must be one of None, DropOldest)"));
  EXPECT_THAT(refusal_of(R"({"memoryProfile": "[parameters('profile')]"})"),
              HasSubstr("template expression"));
  EXPECT_THAT(refusal_of(R"({"advanced": {"clients": 3}})"), HasSubstr("expected an object"));
  EXPECT_THAT(refusal_of(with_clients(""), {"--shards", "0"}), HasSubstr("1 to 256"));
  EXPECT_THAT(refusal_of(with_clients(""), {"--topics", "0"}), HasSubstr("--topics"));
}

TEST(AzureExplain, ATrialOfTerabytesHoldsNoPayloads) {
  const Json trial =
      explained_text(R"({"memoryProfile": "High", "diskBackedMessageBuffer": {"maxSize": "1T"}})",
                     {"--publish", "6000", "--bytes", "200MB"})["trial"];
  // Eight fit under 1.5 GiB. On disk each takes a little more than its payload.
  EXPECT_EQ(trial["delivered"], 8 + 4999);
  EXPECT_EQ(trial["rejected_disk"], 993);
}

TEST(AzureExplain, AStrayKeyGetsASuggestion) {
  const auto said_of = [](const std::string& text) {
    return findings_of(explained_text(text), "message");
  };
  EXPECT_THAT(said_of(with_clients(R"("subscriberQueueLimit": {"lenght": 5})")),
              Contains(HasSubstr(R"(did you mean "length"?)")));
  EXPECT_THAT(said_of(R"({"memory_profile": "Tiny"})"),
              Contains(HasSubstr(R"(did you mean "memoryProfile"?)")));
  EXPECT_THAT(said_of(R"({"advanced": {"subscriberQueueLimit": {"length": 5}}})"),
              Contains(HasSubstr("belongs under advanced.clients")));
  EXPECT_THAT(findings_of(explained_text(R"({"memoryProfile": "Low", "futureSetting": 1})")),
              ElementsAre("no-queue-limit", "shards-assumed"));
}

TEST(AzureExplain, FindsTheOneBrokerInAListOrTemplate) {
  const std::string arm = read_file(sample(kArm));
  EXPECT_EQ(explained_text(R"({"resources": [{"type": "other"}, )" + arm + "]}")["shards"], 12);
  EXPECT_EQ(explained_text(R"({"resources": {"broker": )" + arm + "}}")["shards"], 12);
  const std::string listener = "kind: BrokerListener\nspec: {advanced: {}}\n---\n";
  EXPECT_EQ(explained_text(listener + read_file(sample(kKubernetes)))["shards"], 4);
  EXPECT_THAT(refusal_of('[' + arm + ',' + arm + ']'), HasSubstr("second of 2 brokers"));
}

TEST(AzureExplain, RefusesAliasBombsAndDeepNesting) {
  std::string bomb = "memoryProfile: Low\nk0: &k0 [1, 1]\n";
  for (int i = 1; i < 40; ++i) {
    const std::string last = "*k" + std::to_string(i - 1);
    bomb += tool::io::cat('k', i, ": &k", i, " [", last, ", ", last, "]\n");
  }
  EXPECT_THAT(refusal_of(bomb), HasSubstr("alias"));
  const std::string nested = std::string(5000, '[') + std::string(5000, ']');
  EXPECT_THAT(refusal_of("advanced: " + nested), HasSubstr("deep"));
}

TEST(AzureExplain, ADamagedFileIsExplainedOrRefused) {
  const Scratch folder;
  for (const std::string& name : {kArm, kKubernetes}) {
    const std::string text = read_file(sample(name));
    for (std::uint64_t seed = 0; seed < fuzz_rounds(100); ++seed) {
      const Flags flags{folder.write(name, mutate(text, seed)), "--publish", "3"};
      const Outcome outcome = run_command(tool::explain::explain_command(), flags);
      ASSERT_THAT(outcome.exit_code, ::testing::AnyOf(0, 2)) << seed << outcome;
      ASSERT_THAT(outcome.exit_code == 0 ? outcome.out : outcome.err, HasSubstr(name)) << seed;
    }
  }
}

TEST(AzureExplain, NamesEachChangeThatNeedsANewDeployment) {
  const Scratch folder;
  std::string text = read_file(sample(kOneChain));
  text.replace(text.find("1000"), 4, "2000");
  const Json json = explained(folder.write("new.json", text), {"--from", sample(kOneChain)});
  EXPECT_THAT(findings_of(json), ElementsAre("needs-new-deployment", "silent-eviction"));
  EXPECT_THAT(findings_of(json, "message").front(), HasSubstr("from 1000 to 2000"));
}

TEST(AzureTrial, ReproducesTheThirteenHundred) {
  const Flags publish{"--publish", "1300"};
  EXPECT_THAT(trial_of(kNoStrategy, publish), ElementsAre(1300, 0, 0, 1));
  EXPECT_THAT(trial_of(kOneChain, publish), ElementsAre(1000, 300, 0, 301));
  EXPECT_THAT(trial_of(kKubernetes, publish), ElementsAre(1000, 300, 0, 301));
  const Flags spread{"--publish", "1300", "--topics", "50"};
  EXPECT_THAT(trial_of(kKubernetes, spread), ElementsAre(1300, 0, 0, 1));
  EXPECT_THAT(run_command(tool::explain::explain_command(),
                          {sample(kKubernetes), "--publish", "1300", "--topics", "50"})
                  .out,
              HasSubstr("reached 4 of the 4 shards"));
}

TEST(AzureTrial, MeetsBackPressureTheDiskBufferAndThePacketLimit) {
  const Flags large{"--publish", "100", "--bytes", "128KiB"};
  EXPECT_THAT(trial_of(kNoStrategy, large), ElementsAre(96, 0, 4, 1));
  EXPECT_THAT(trial_of(kDiskBuffer, large), ElementsAre(100, 0, 0, 1));
  EXPECT_EQ(explained(sample(kDiskBuffer), large)["trial"]["spilled"], 4);
  EXPECT_THAT(trial_of(kDiskBuffer, {"--publish", "3", "--bytes", "256KiB"}),
              ElementsAre(0, 0, 3, 0));
  const Scratch folder;
  EXPECT_THAT(refusal_of(read_file(sample(kDiskBuffer)),
                         {"--publish", "1", "--spill-dir", folder.path("absent")}),
              HasSubstr("cannot make a spill file"));
}

TEST(AzureTrial, WritesMetricsThatPromtoolAccepts) {
  const Scratch folder;
  explained(sample(kKubernetes), {"--publish", "1300", "--metrics", folder.path("page")});
  EXPECT_THAT(folder.read("page"), HasSubstr("\nweir_mqtt_evicted_messages_total 300\n"));
  if (!tool::io::find_program("promtool")) GTEST_SKIP() << "promtool is not installed";
  const std::string check = "promtool check metrics < '" + folder.path("page") + "'";
  EXPECT_EQ(std::system(check.c_str()), 0);  // NOLINT(cert-env33-c,concurrency-mt-unsafe)
}

}  // namespace
}  // namespace weir::test
