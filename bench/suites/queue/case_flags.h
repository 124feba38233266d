// The flags with which a user describes a case. `weir run` and weir-bench both read them here.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/contenders/contender.h"

namespace weir::bench {

struct CustomCase {
  std::vector<std::uint64_t> producers{1};  // Several make a curve.
  std::uint64_t consumers = 1;
  std::optional<std::uint64_t> work_ns{};           // By default 200; 0 is flat out.
  std::optional<std::uint64_t> consumer_work_ns{};  // By default, little enough to keep up.
  std::vector<std::uint64_t> rates{};               // Messages a second, from all producers.
  bool finds_rate = false;                          // That at which each queue gives out.
  std::optional<std::uint64_t> payload_bytes{};     // By default 8, with the usual stated sizes.
  std::string own_payload{};
  // With neither, the usual limits.
  std::optional<std::uint64_t> max_count{};
  std::optional<std::uint64_t> max_bytes{};
  std::optional<Overflow> overflow{};
  Promises needs = 0;
};

enum class Quantity : std::uint8_t { kCount, kNanoseconds, kBytes, kPerSecond };

// weir-bench takes plain numbers, and `weir run` takes units too.
using ReadNumber = absl::StatusOr<std::uint64_t> (*)(std::string_view text, Quantity quantity);

struct CaseFlag {
  const char* name;
  const char* value;  // What stands for it in the help.
  const char* help;
  // Returns `text` with its numbers in plain form, or an error that says what is allowed.
  absl::StatusOr<std::string> (*read)(std::string_view text, ReadNumber number, CustomCase& asked);
};

std::span<const CaseFlag> case_flags();

}  // namespace weir::bench
