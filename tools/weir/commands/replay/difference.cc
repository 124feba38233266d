#include "tools/weir/commands/replay/difference.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::replay {
namespace {

using io::Json;

std::optional<Difference> compare(const Json& expected, const Json& actual);

const Json& item_or_null(const Json& array, std::size_t index) {
  static const Json null;
  return index < array.items().size() ? array.items()[index] : null;
}

std::optional<Difference> compare_arrays(const Json& expected, const Json& actual) {
  for (std::size_t i = 0; i < std::max(expected.items().size(), actual.items().size()); ++i) {
    if (auto difference = compare(item_or_null(expected, i), item_or_null(actual, i))) {
      difference->path.insert(0, io::cat('[', i, ']'));
      difference->step = i;  // The outermost array has the last word.
      return difference;
    }
  }
  return std::nullopt;
}

std::optional<Difference> compare_objects(const Json& expected, const Json& actual) {
  std::map<std::string_view, const Json*> unmatched;
  for (const Json::Member& member : actual.members()) unmatched[member.key] = &member.value;
  const Json null;
  for (const Json::Member& member : expected.members()) {
    const auto partner = unmatched.extract(member.key);
    if (auto difference = compare(member.value, partner ? *partner.mapped() : null)) {
      difference->path.insert(0, "." + member.key);
      return difference;
    }
  }
  for (const auto& [key, value] : unmatched) {
    if (!value->is_null()) return Difference{{}, io::cat('.', key), null, *value};
  }
  return std::nullopt;
}

std::optional<Difference> compare(const Json& expected, const Json& actual) {
  if (expected.is_array() && actual.is_array()) return compare_arrays(expected, actual);
  if (expected.is_object() && actual.is_object()) return compare_objects(expected, actual);
  if (expected == actual) return std::nullopt;
  return Difference{{}, "", expected, actual};
}

}  // namespace

std::optional<Difference> first_difference(const Json& expect, const Json& result) {
  for (const std::string_view part : {"steps", "final"}) {
    if (expect[part].is_null()) continue;
    if (auto difference = compare(expect[part], result[part])) {
      difference->path.insert(0, part);
      if (part == "final") difference->step.reset();
      return difference;
    }
  }
  return std::nullopt;
}

}  // namespace weir::tool::replay
