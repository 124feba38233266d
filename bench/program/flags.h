// weir-bench's own flags. Google Benchmark gets the rest.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/program/plan.h"
#include "bench/suites/queue/custom.h"

namespace weir::bench {

struct Flags {
  Selection selection;
  std::optional<unsigned> rounds;
  std::optional<std::chrono::nanoseconds> slice;
  std::optional<CustomCase> custom;  // Set if any flag describes it; the suite is then `custom`.
  std::string custom_text;           // Those flags, as they were given.
  std::uint64_t hang_after_seconds = 20;
  bool lines = false;
  bool help = false;
  std::vector<std::string> for_library;
};

absl::StatusOr<Flags> parse_flags(const std::vector<std::string>& arguments);

std::string flag_help();

}  // namespace weir::bench
