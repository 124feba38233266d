#include "tools/weir/brokers/azure/broker.h"

#include <memory>

#include "tools/weir/brokers/azure/explain.h"
#include "tools/weir/brokers/azure/scenario.h"
#include "tools/weir/brokers/azure/sweep_model.h"

namespace weir::tool::azure {
namespace {

std::string_view given_option(const ExplainOptions& options) {
  if (options.topics.value_or(1) != 1) return "--topics";
  if (options.shards) return "--shards";
  if (options.spill_dir) return "--spill-dir";
  if (options.metrics) return "--metrics";
  if (options.parameters) return "--parameters";
  return {};
}

brokers::Explainer explainer(cli::Command& command) {
  const auto options = std::make_shared<ExplainOptions>();
  const auto add = [&](const char* name, auto& target, const char* value, const char* help) {
    command.option(name, target, help).value(value).group("Azure IoT Operations");
  };
  add("--parameters", options->parameters, "FILE", "The parameters file of a deployment template");
  add("--topics", options->topics, "N", "Spread the trial over this many topics (default: 1)");
  add("--shards", options->shards, "N", "Partitions times workers, in place of the file's");
  add("--spill-dir", options->spill_dir, "DIR", "Where the trial's disk buffer goes");
  add("--metrics", options->metrics, "FILE", "Write the trial's metrics as Prometheus text");
  return {[options] { return given_option(*options); },
          [options](brokers::CommonOptions common) {
            static_cast<brokers::CommonOptions&>(*options) = std::move(common);
            return explain_broker(*options);
          }};
}

}  // namespace

brokers::Broker broker() {
  return {.name = "Azure",
          .file_in_words = "an Azure IoT Operations broker configuration",
          .recognises = recognises,
          .explainer = explainer,
          .sweep_model = sweep_model,
          .claims_scenario = is_scenario,
          .play_scenario = play_scenario};
}

}  // namespace weir::tool::azure
