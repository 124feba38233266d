#include "tools/weir/base/io/internal/yaml_scalar.h"

#include <charconv>
#include <limits>

namespace weir::tool::io::internal {
namespace {

template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, base...);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

Json resolve_number(std::string_view text) {
  if (text.starts_with("0x")) return whole_text_as<std::uint64_t>(text.substr(2), 16);
  if (text.starts_with("0o")) return whole_text_as<std::uint64_t>(text.substr(2), 8);
  if (text == ".nan" || text == ".NaN" || text == ".NAN") {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const bool negative = text.starts_with('-');
  const std::string_view size = text.substr(negative || text.starts_with('+') ? 1 : 0);
  if (size == ".inf" || size == ".Inf" || size == ".INF") {
    return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
  }
  if (size.find_first_of("0123456789.") != 0) return {};
  if (const auto value = whole_text_as<std::int64_t>(negative ? text : size)) return *value;
  if (const auto value = whole_text_as<std::uint64_t>(negative ? text : size)) return *value;
  return whole_text_as<double>(negative ? text : size);
}

}  // namespace

Json resolve_plain_scalar(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  if (Json number = resolve_number(text); !number.is_null()) return number;
  return text;
}

}  // namespace weir::tool::io::internal
