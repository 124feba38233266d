// How a bad option is refused.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "weir/options.h"

namespace weir::internal {

[[noreturn, gnu::noinline, gnu::cold]] inline void bad_option(const char* option,
                                                              std::uint64_t value,
                                                              const char* fault) {
  std::string text = "weir: ";
  throw std::invalid_argument(
      text.append(option).append(" is ").append(std::to_string(value)).append(fault));
}

// Throws std::invalid_argument, naming the option.
inline std::uint64_t checked_size(const char* option, std::optional<std::uint64_t> value) {
  if (value > kLargestLimit)
    bad_option(option, *value, ", above 2^63-1. Was it a negative number?");
  return value.value_or(kLargestLimit);
}

}  // namespace weir::internal
