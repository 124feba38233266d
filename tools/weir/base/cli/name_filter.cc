#include "tools/weir/base/cli/name_filter.h"

#include <regex.h>

#include <algorithm>
#include <array>
#include <memory>

#include "tools/weir/base/io/status.h"

namespace weir::tool::cli {

absl::StatusOr<NameFilter> parse_name_filter(const std::string& pattern) {
  const bool negated = pattern.starts_with('-');
  auto compiled = std::make_unique<regex_t>();
  if (const int error = ::regcomp(compiled.get(), pattern.substr(negated ? 1 : 0).c_str(),
                                  REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> cause{};
    ::regerror(error, compiled.get(), cause.data(), cause.size());
    return io::bad_input("--filter ", io::quote(pattern), ": ", cause.data());
  }
  const std::shared_ptr<regex_t> expression(compiled.release(), [](regex_t* done) {
    ::regfree(done);
    delete done;
  });
  return NameFilter([expression, negated](const std::vector<std::string>& names) {
    return negated != std::ranges::any_of(names, [&](const std::string& name) {
             return ::regexec(expression.get(), name.c_str(), 0, nullptr, 0) == 0;
           });
  });
}

}  // namespace weir::tool::cli
