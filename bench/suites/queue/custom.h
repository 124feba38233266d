// The one case that a user describes with flags.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "bench/contenders/contender.h"
#include "bench/harness/registry.h"

namespace weir::bench {

struct CustomCase {
  std::uint64_t producers = 1;
  std::uint64_t consumers = 1;
  std::uint64_t work_ns = 200;                      // 0 is flat out.
  std::optional<std::uint64_t> consumer_work_ns{};  // By default, little enough to keep up.
  std::optional<std::uint64_t> payload_bytes{};     // By default 8, with the usual stated sizes.
  std::string own_payload{};
  // With neither, the usual limits.
  std::optional<std::uint64_t> max_count{};
  std::optional<std::uint64_t> max_bytes{};
  Overflow overflow = Overflow::kReject;
  Promises needs = 0;
};

// Its rows and no others. An error says why the case cannot be measured.
absl::StatusOr<Registry> custom_rows(const CustomCase& asked, Topology topology);

}  // namespace weir::bench
