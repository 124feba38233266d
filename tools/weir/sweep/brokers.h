// The broker configurations that a sweep can run in place of the engine's own strategies.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/workload/queue_under_test.h"
#include "tools/weir/io/json.h"

namespace weir::tool::sweep {

// A file that the user gave, and the flags that choose a queue in it.
struct BrokerFile {
  std::string path{};
  io::Json document{};  // Several YAML documents are one array.
  std::optional<std::string> vhost{};
  std::optional<std::string> queue{};
  std::optional<std::size_t> shards{};  // Only if the workload or a flag gives it.
};

struct Broker {
  // By the document's shape alone, so that a faulty file still reaches `model` and gets its error.
  bool (*recognises)(const io::Json& document);
  // The model must own what it needs: `file` does not outlive the call.
  absl::StatusOr<bench::QueueModel> (*model)(const BrokerFile& file);
};

// A file that none of them recognises is taken for a workload.
const std::vector<Broker>& brokers();

}  // namespace weir::tool::sweep
