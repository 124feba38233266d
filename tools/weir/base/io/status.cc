#include "tools/weir/base/io/status.h"

#include <cerrno>
#include <system_error>

namespace weir::tool::io {

absl::Status with_context(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), cat(context, ": ", message_of(status))};
}

absl::Status errno_status(std::string_view what, int error_number) {
  const auto code =
      error_number == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition;
  return {code, cat(what, ": ", std::generic_category().message(error_number))};
}

std::string_view message_of(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

}  // namespace weir::tool::io
