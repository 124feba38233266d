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

#include "tools/weir/base/io/fields.h"

namespace weir::tool::history {

// The value in which a benchmark with several of the library's threads has their number.
inline constexpr std::string_view kThreads = "threads";

struct Value {
  std::string name{};
  std::string metric{};
  double value = 0;  // Times are in nanoseconds.
};

// What the gate found for one metric, between a run's commit and its base.
struct PairedChange {
  std::string name{};
  std::string metric{};
  double base = 0;
  double change = 0;
  std::string verdict{};
};

struct Run {
  std::string commit{};
  std::string host{};  // The kind of host.
  std::string date{};
  std::vector<Value> values{};  // Those of one benchmark are adjacent.
  std::string program{};
  std::string library_version{};
  std::vector<PairedChange> paired{};
  std::string base_commit{};  // Of `paired`, if the gate knew it.
  std::string file{};         // The results' name, which may be all that tells programs apart.
};

struct History {
  std::string source{};
  std::vector<Run> runs{};
  std::vector<std::string> warnings{};
};

// From a history's line, or from a row of a comparison.
PairedChange read_paired(const io::Field& field);

// Creates the file if need be. It refuses a file that is not a history of a known version.
absl::Status append_runs(const std::string& path, std::span<const Run> runs);

absl::StatusOr<History> read_history(const std::string& path);

// `bytes` may be in any encoding that io::decode_text reads.
absl::StatusOr<History> parse_history(std::string_view bytes, std::string_view source);

// Both take decoded text. A comparison from the gate counts as a history of one change.
bool looks_like_comparison(std::string_view text);
bool looks_like_history(std::string_view text);

}  // namespace weir::tool::history
