// The cases that a user describes with flags.
#pragma once

#include "absl/status/statusor.h"
#include "bench/harness/registry.h"
#include "bench/suites/queue/case_flags.h"

namespace weir::bench {

// Their rows and no others. An error says why they cannot be measured.
absl::StatusOr<Registry> custom_rows(const CustomCase& asked, Topology topology);

}  // namespace weir::bench
