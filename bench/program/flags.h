// weir-bench's own flags. Google Benchmark gets the rest.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/program/plan.h"

namespace weir::bench {

struct Flags {
  Selection selection;
  std::optional<unsigned> rounds;
  std::optional<std::chrono::nanoseconds> slice;
  bool lines = false;
  bool help = false;
  std::vector<std::string> for_library;
};

absl::StatusOr<Flags> parse_flags(const std::vector<std::string>& arguments);

extern const char* const kFlagHelp;

}  // namespace weir::bench
