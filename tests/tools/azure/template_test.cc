// Deployment templates, and their parameters files.
#include "tests/support/mutate.h"
#include "tests/tools/azure/samples.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/explain/command.h"

namespace weir::test {
namespace {

using tool::io::cat;

const std::string kTemplate = source_path("docs/examples/template.json");

std::string with_partitions(std::string_view expression, std::string_view variables = "") {
  return cat(R"({"parameters": {"size": {"type": "int"}, "optional": {"nullable": true},
                                "three": {"defaultValue": "[add(1, 2)]"}},
                 "variables": {)",
             variables, R"(},
                 "resources": [{"type": "Microsoft.IoTOperations/instances/brokers",
                                "name": "[uniqueString(resourceGroup().id)]",
                                "properties": {"cardinality": {"backendChain": {"partitions": "[)",
             expression, "]\"}}}}]}");
}

Outcome explain_template(const std::string& text, const std::string& parameters = "") {
  const Scratch folder;
  Flags flags{folder.write("template.json", text), "--format", "json"};
  if (!parameters.empty())
    flags.insert(flags.end(), {"--parameters", folder.write("values.json", parameters)});
  return run_command(tool::explain::explain_command(), flags);
}

TEST(AzureTemplate, DefaultsAndVariablesSettleExpressions) {
  const char* const variables =
      R"("Mixed": {"parts": 3, "other": "[parameters('size')]"}, "list": [1, 3],
         "nested": {"a": {"b": 3}})";
  for (const char* expression : {
           "parameters('three')",
           "Variables( 'mixed' ).Parts",
           "variables('list')[1]",
           "variables('Mixed')['parts']",
           "coalesce(tryGet(tryGet(parameters('optional'), 'a'), 'b'), 3, parameters('size'))",
           "if(and(empty(parameters('optional')), not(equals(1, -1))), 3, parameters('size'))",
           "if(contains(variables('list'), 2), 1, length('i''t'))",
           "union(variables('nested'), createObject('a', createObject('c', 1))).a.b",
           "json('[3]')[0]",
           "shallowMerge(createArray(createObject('a', 1), createObject('a', 3))).a",
           "sub(int(concat('1', format('{0}', 0))), max(1, div(mul(7, 2), 2)))",
       }) {
    const Outcome outcome = explain_template(with_partitions(expression, variables));
    ASSERT_EQ(outcome.exit_code, 0) << expression << outcome;
    EXPECT_EQ(outcome.json()["shards"], 3) << expression;
  }
}

TEST(AzureTemplate, WhatIsMissingIsNamed) {
  std::string doubling = R"("v0": "x")";
  for (int i = 1; i <= 30; ++i) {
    doubling +=
        cat(",\"v", i, "\": \"[concat(variables('v", i - 1, "'), variables('v", i - 1, "'))]\"");
  }
  for (
      const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
          {with_partitions("add(1, parameters('size'))"),
           R"(partitions: this template expression needs the parameter "size", which has no default)"},
          {with_partitions("variables('gone')"), R"(variable "gone", which its template does not)"},
          {with_partitions("createObject().parts"), R"(the member "parts")"},
          {with_partitions("reference('other').parts"), R"(calls "reference")"},
          {with_partitions("div(1, 0)"), R"(calls "div")"},
          {with_partitions("add(1, 2"), "not well formed"},
          {with_partitions("mul(9, 9)"), "allowed: 1 to 16"},
          {with_partitions("variables('a')", R"("a": "[variables('a')]")"), "depends on itself"},
          {with_partitions("variables('v30')", doubling), "expands too far"},
          {with_partitions(tool::io::join(Flags(5000, "int("), "")), "nested too deeply"},
      }) {
    const Outcome outcome = explain_template(text);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(AzureTemplate, AParametersFileGivesValues) {
  const std::string text = with_partitions("add(parameters('size'), parameters('three'))");
  EXPECT_EQ(explain_template(text, R"({"parameters": {"size": {"value": 2}}})").json()["shards"],
            5);
  EXPECT_EQ(
      explain_template(text, R"({"size": {"value": 2}, "Three": {"value": 4}})").json()["shards"],
      6);
  EXPECT_THAT(explain_template(text, R"({"sise": {"value": 2}})").err,
              HasSubstr(R"(did you mean "size")"));
  EXPECT_THAT(explain_template(text, R"({"size": 2})").err, HasSubstr(R"({"value": ...})"));
  EXPECT_THAT(explain_template(text, R"({"size": {"reference": {}}})").err,
              HasSubstr("not given as a value"));
}

TEST(AzureTemplate, AModuleHasItsOwnScopeAndAConditionCanLeaveItOut) {
  const std::string text = cat(
      R"({"parameters": {"wanted": {"defaultValue": true}}, "variables": {"n": 7}, "resources": [{
      "type": "Microsoft.Resources/deployments", "condition": "[parameters('wanted')]", "properties": {
      "expressionEvaluationOptions": {"scope": "inner"}, "parameters": {"size": {"value": "[variables('n')]"}},
      "template": )",
      with_partitions("parameters('size')"), "}}]}");
  EXPECT_EQ(explain_template(text).json()["shards"], 7);
  EXPECT_THAT(explain_template(text, R"({"wanted": {"value": false}})").err,
              HasSubstr("deploys no broker"));
}

// Its own size is 2, and it passes a size of 5 to the template that it holds.
std::string nesting(std::string_view language, std::string_view scope, const std::string& inner) {
  return cat(
      R"({"languageVersion": ")", language, R"(", "parameters": {"size": {"defaultValue": 2}},
      "variables": {"n": 7}, "resources": {"module": {"type": "Microsoft.Resources/deployments",
      "properties": {"parameters": {"size": {"value": 5}}, )",
      scope.empty() ? "" : cat(R"("expressionEvaluationOptions": {"scope": ")", scope, "\"}, "),
      R"("template": )", inner, "}}}}");
}

TEST(AzureTemplate, TheLanguageVersionAroundANestedTemplateSetsItsDefaultScope) {
  const std::string broker = with_partitions("parameters('size')");
  for (const auto& [text, shards] : std::vector<std::pair<std::string, int>>{
           {nesting("1.0", "", broker), 2},
           {nesting("1.0", "outer", broker), 2},
           {nesting("1.0", "Inner", broker), 5},
           {nesting("1.0", "[toLower('Inner')]", broker), 5},
           {nesting("1.0", "", R"({"languageVersion": "2.0", )" + broker.substr(1)), 2},
           {nesting("2.0", "", broker), 5},
           {nesting("2.0", "NotSpecified", broker), 5},
           {nesting("2.1-experimental", "", broker), 5},
           {nesting("2.0", "", nesting("1.0", "", with_partitions("variables('n')"))), 7},
       }) {
    EXPECT_EQ(explain_template(text).json()["shards"], shards) << text;
  }
  EXPECT_THAT(explain_template(nesting("2.0", "", with_partitions("variables('n')"))).err,
              HasSubstr(R"("n", which its template does not declare)"));
  const Outcome outer = explain_template(nesting("2.0", "outer", broker));
  EXPECT_EQ(outer.exit_code, 2);
  EXPECT_THAT(outer.err, HasSubstr("scope outer, which languageVersion 2.0 does not allow"));
}

TEST(AzureTemplate, ADamagedOneIsExplainedOrRefused) {
  const std::string text = read_file(kTemplate);
  for (std::uint64_t seed = 0; seed < fuzz_rounds(150); ++seed) {
    const Outcome outcome = explain_template(mutate(text, seed));
    EXPECT_TRUE(outcome.exit_code == 0 || (outcome.exit_code == 2 && !outcome.err.empty())) << seed;
  }
}

TEST(AzureTemplate, MetricsReplaceNoInput) {
  const Scratch folder;
  const Flags inputs{folder.write("new.yaml", "memoryProfile: Low\n"),
                     folder.write("old.yaml", "memoryProfile: Tiny\n"),
                     folder.write("values.yaml", "parameters: {}\n")};
  for (const std::string& input : inputs) {
    const std::string before = read_file(input);
    const Outcome outcome = run_command(tool::explain::explain_command(),
                                        {inputs[0], "--from", inputs[1], "--parameters", inputs[2],
                                         "--publish", "1", "--metrics", input});
    EXPECT_EQ(outcome.exit_code, 2) << outcome;
    EXPECT_EQ(read_file(input), before);
  }
}

}  // namespace
}  // namespace weir::test
