#include "tools/weir/commands/sweep/inputs.h"

#include <filesystem>
#include <utility>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/brokers/common/document.h"
#include "tools/weir/brokers/registry.h"
#include "tools/weir/commands/sweep/make_experiment.h"
#include "tools/weir/commands/sweep/workload_file.h"

namespace weir::tool::sweep {
namespace {

absl::StatusOr<io::Json> read_file(const std::string& path) {
  const std::string name = io::to_lower(path);
  if (name.ends_with(".csv") || name.ends_with(".tsv") || name.ends_with(".jsonl") ||
      name.ends_with(".ndjson") || name.ends_with(".log")) {
    return io::bad_input(path, ": to replay a trace, give it as --trace ", path);
  }
  WEIR_ASSIGN_OR_RETURN(brokers::Document document, brokers::read_configuration(path));
  return std::move(document.json);
}

// A file of that name comes before a shipped workload.
absl::StatusOr<io::Json> read_input(const std::string& word) {
  std::error_code ignored;
  const bool is_name = word != "-" && word.find_first_of("./") == std::string::npos;
  if (!is_name || std::filesystem::is_regular_file(word, ignored)) return read_file(word);
  WEIR_ASSIGN_OR_RETURN(const std::string_view text, shipped_workload(word));
  return io::parse_yaml(text, word);
}

}  // namespace

absl::StatusOr<Experiment> read_experiment(const Inputs& inputs) {
  Draft draft;
  draft.experiment.name = "default";
  const brokers::Broker* broker = nullptr;
  brokers::BrokerFile broker_file{.vhost = inputs.vhost, .queue = inputs.queue};
  bool has_workload = false;
  for (const std::string& path : inputs.files) {
    WEIR_ASSIGN_OR_RETURN(io::Json document, read_input(path));
    if (const brokers::Broker* found = brokers::broker_of(document)) {
      if (std::exchange(broker, found) != nullptr) {
        return io::bad_input(path, ": a sweep takes one broker's file, and this is the second");
      }
      broker_file.path = path;
      broker_file.document = std::move(document);
    } else if (std::exchange(has_workload, true)) {
      return io::bad_input(path, ": a sweep takes one workload, and this is the second");
    } else {
      WEIR_RETURN_IF_ERROR(apply_workload(document, path, draft));
    }
  }
  WEIR_RETURN_IF_ERROR(apply_settings(inputs.flags, draft));
  if (!has_workload && !draft.traces.empty()) {
    draft.experiment.name = std::filesystem::path(draft.traces.front()).stem().string();
  }
  draft.experiment.input_paths = inputs.files;
  for (const std::string& path : draft.traces) draft.experiment.input_paths.push_back(path);
  if (broker != nullptr) {
    if (draft.has("shards")) broker_file.shards = draft.experiment.engine.shards;
    WEIR_ASSIGN_OR_RETURN(draft.experiment.broker, broker->sweep_model(broker_file));
  } else if (inputs.vhost || inputs.queue) {
    return io::bad_input("--vhost and --queue choose from a RabbitMQ export, and none was given");
  }
  WEIR_ASSIGN_OR_RETURN(Experiment experiment, make_experiment(std::move(draft)));
  WEIR_RETURN_IF_ERROR(add_own_queue(inputs.own_queue, experiment));
  return experiment;
}

}  // namespace weir::tool::sweep
