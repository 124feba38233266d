// The history file: one line of JSON for each run, oldest first.
//
// Writers take a lock on the file and only ever append, so any number may run at once. A crash can
// leave a last line unfinished; readers skip it with a warning, and the next writer starts a new
// one.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/formats/results/results.h"

namespace weir::tool::history {

struct Value {
  std::string name{};
  std::string metric{};
  double value = 0;  // Times are in nanoseconds.
};

struct Run {
  std::string commit{};
  std::string host{};  // The kind of host.
  std::string date{};
  std::vector<Value> values{};  // Those of one benchmark are adjacent.
};

struct History {
  std::string source{};
  std::vector<Run> runs{};
  std::vector<std::string> warnings{};
};

// The median of each metric of each benchmark that was measured.
std::vector<Value> values_of(const results::Results& results);

// Creates the file if need be. It refuses a file that is not a history of a known version.
absl::Status append_runs(const std::string& path, std::span<const Run> runs);

absl::StatusOr<History> read_history(const std::string& path);

// `bytes` may be in any encoding that io::decode_text reads.
absl::StatusOr<History> parse_history(std::string_view bytes, std::string_view source);

// By the beginning of decoded text.
bool looks_like_history(std::string_view text);

}  // namespace weir::tool::history
