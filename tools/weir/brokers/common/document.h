// Reads a broker's configuration, whichever broker's it is.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/json.h"

namespace weir::tool::brokers {

struct Document {
  std::string path;
  io::Json json;
};

// JSON, which may have comments, or YAML. Several YAML documents become one array.
absl::StatusOr<Document> read_configuration(const std::string& path);

}  // namespace weir::tool::brokers
