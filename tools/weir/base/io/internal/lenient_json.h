// What real files add to JSON, rewritten as strict JSON of the same length so that offsets hold.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "tools/weir/base/io/parse.h"

namespace weir::tool::io::internal {

struct NonFinite {
  double value;
  std::size_t size;
};

// The NaN or infinity that `text` starts with.
std::optional<NonFinite> leading_non_finite(std::string_view text);

// As far as `options` allow, comments and trailing commas become spaces, and each NaN or infinity
// becomes a 0. None where nothing had to change.
std::optional<std::string> make_strict(std::string_view text, const JsonOptions& options);

}  // namespace weir::tool::io::internal
