// All that the commands know of a broker. Each broker's folder fills in one of these, and
// registry.cc lists them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "bench/workload/queue_under_test.h"
#include "tools/weir/base/cli/command.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/brokers/common/explanation.h"

namespace weir::tool::brokers {

// A file that the user gave to `weir sweep`, and the flags that choose a queue in it.
struct BrokerFile {
  std::string path{};
  io::Json document{};  // Several YAML documents are one array.
  std::optional<std::string> vhost{};
  std::optional<std::string> queue{};
  std::optional<std::size_t> shards{};  // Only if the workload or a flag gives it.
};

// Holds the values of one broker's own options for `weir explain`.
struct Explainer {
  // One of those options that the user gave, or empty.
  std::function<std::string_view()> given_option;
  std::function<absl::StatusOr<Explanation>(CommonOptions)> explain;
};

struct Broker {
  std::string_view name;
  std::string_view file_in_words;  // As in "a RabbitMQ definitions export".
  // By the document's shape alone, so that a faulty file still reaches its reader's error.
  bool (*recognises)(const io::Json& document);

  // Adds the broker's own options to `weir explain`.
  Explainer (*explainer)(cli::Command& command);

  // The model must own what it needs: `file` does not outlive the call.
  absl::StatusOr<bench::QueueModel> (*sweep_model)(const BrokerFile& file);

  bool (*claims_scenario)(const io::Json& scenario);
  // Returns {"steps", "final"}. `source` names the file in errors.
  absl::StatusOr<io::Json> (*play_scenario)(const io::Json& scenario, std::string_view source);
};

}  // namespace weir::tool::brokers
