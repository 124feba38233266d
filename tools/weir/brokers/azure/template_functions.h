// The values of template expressions, and the functions that depend on their arguments alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/weir/base/io/json.h"

namespace weir::tool::azure {

// Stands for a value that cannot be worked out. It is a fault only where a setting needs it.
io::Json unsettled(std::string reason);
std::optional<std::string_view> why_unsettled(const io::Json& value);

// An object's member, without regard to case, or an array's item. Null if there is none.
const io::Json* element_of(const io::Json& container, const io::Json& key);

io::Json call_function(std::string_view name, const io::Json::Array& arguments);

}  // namespace weir::tool::azure
