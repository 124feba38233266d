// How a bad option is refused.
#pragma once

#include <cstdio>
#include <stdexcept>

#include "weir/internal/platform/cpu.h"
#include "weir/internal/platform/failure.h"
#include "weir/options.h"

namespace weir::internal {

// Throws std::invalid_argument. The arguments are those of printf.
template <class... Values>
[[noreturn]] WEIR_COLD void bad_option(const char* format, Values... values) {
  char text[128];
  std::snprintf(text, sizeof text, format, values...);
  fail_with<std::invalid_argument>(text);
}

// Throws std::invalid_argument, naming the option.
WEIR_INLINE std::uint64_t checked_size(const char* option, std::optional<std::uint64_t> value) {
  if (value && *value > kLargestLimit)
    bad_option("weir: %s is %lu, above 2^63-1. Was it a negative number?", option, *value);
  return value.value_or(kLargestLimit);
}

}  // namespace weir::internal
