// What a policy's pattern seems to say, to a reader who thinks of names and globs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::rabbitmq {

struct IntendedPattern {
  std::string pattern;                    // A regular expression that says that.
  std::vector<std::string_view> reasons;  // How the two differ; empty if they do not.
};

IntendedPattern intended_pattern(std::string_view pattern);

}  // namespace weir::tool::rabbitmq
