// Passing absl::Status upwards, with context.
#pragma once

#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::io {

// Bad usage or bad input, which exits 2: bad_input(path, ": line ", 7, " has no time").
template <class... Pieces>
absl::Status bad_input(const Pieces&... pieces) {
  return absl::InvalidArgumentError(cat(pieces...));
}

// The same code, with "context: " before the message. An OK status stays OK.
absl::Status with_context(std::string_view context, const absl::Status& status);

// "what: reason" for a failed system call. A missing file gives absl::StatusCode::kNotFound.
absl::Status errno_status(std::string_view what, int error_number);

std::string_view message_of(const absl::Status& status);

}  // namespace weir::tool::io

#define WEIR_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status weir_status = (expression); !weir_status.ok()) { \
      return weir_status;                                             \
    }                                                                 \
  } while (false)

// WEIR_ASSIGN_OR_RETURN(const std::string text, read_text(path));
#define WEIR_ASSIGN_OR_RETURN(target, ...) \
  WEIR_INTERNAL_ASSIGN(WEIR_INTERNAL_NAME(weir_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define WEIR_INTERNAL_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                    \
  if (!result.ok()) return result.status();       \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define WEIR_INTERNAL_NAME(prefix, line) WEIR_INTERNAL_PASTE(prefix, line)
#define WEIR_INTERNAL_PASTE(prefix, line) prefix##line
