#include "tools/weir/brokers/azure/template_functions.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/strings.h"

namespace weir::tool::azure {
namespace {

using io::Json;
using Arguments = const Json::Array&;
using Result = std::optional<Json>;  // Nothing if the arguments do not fit the function.

constexpr std::string_view kUnsettledKey{"\0unsettled", 10};
constexpr std::size_t kLongestFormatted = 1 << 20;

// The first part of the value that is unsettled, if any is.
const Json* unsettled_part(const Json& value) {
  if (why_unsettled(value)) return &value;
  for (const Json& item : value.items()) {
    if (const Json* part = unsettled_part(item)) return part;
  }
  for (const Json::Member& member : value.members()) {
    if (const Json* part = unsettled_part(member.value)) return part;
  }
  return nullptr;
}

std::string text_of(const Json& value) {
  if (value.is_null()) return "";
  if (const auto truth = value.as_bool()) return *truth ? "True" : "False";
  if (const auto text = value.as_string()) return std::string(*text);
  return io::write_json(value, io::JsonLayout::kOneLine);
}

std::optional<std::int64_t> integer_in(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::int64_t length_of(const Json& value) {
  return std::ssize(value.items()) + std::ssize(value.members()) +
         std::ssize(value.as_string().value_or(""));
}

Result coalesce(Arguments all) {
  const auto found = std::find_if_not(all.begin(), all.end(), std::mem_fn(&Json::is_null));
  return found == all.end() ? Json() : *found;
}

Result choose(Arguments all) {
  if (why_unsettled(all[0])) return all[0];
  if (!all[0].is_bool()) return std::nullopt;
  return all[all[0] == true ? 1 : 2];
}

Result try_get(Arguments all) {
  const Json* value = &all[0];
  for (std::size_t i = 1; i < all.size() && value != nullptr && !why_unsettled(*value); ++i) {
    value = why_unsettled(all[i]) ? &all[i] : element_of(*value, all[i]);
  }
  return value != nullptr ? *value : Json();
}

Result create_object(Arguments all) {
  if (all.size() % 2 != 0) return std::nullopt;
  Json::Object members;
  for (std::size_t i = 0; i < all.size(); i += 2) {
    if (!all[i].is_string()) return why_unsettled(all[i]) ? Result(all[i]) : std::nullopt;
    members.push_back({text_of(all[i]), all[i + 1]});
  }
  return Json(std::move(members));
}

// Later members replace earlier ones, except that a deep merge joins two objects.
Result merge(Arguments objects, bool deep) {
  Json::Object members;
  std::map<std::string, std::size_t> places;
  for (const Json& object : objects) {
    if (why_unsettled(object)) return object;
    if (!object.is_object() && !object.is_null()) return std::nullopt;
    for (const Json::Member& member : object.members()) {
      const auto [place, is_new] = places.try_emplace(io::to_lower(member.key), members.size());
      if (is_new) members.push_back({member.key, {}});
      Json& held = members[place->second].value;
      const bool joins = deep && held.is_object() && member.value.is_object();
      held = joins ? *merge({held, member.value}, true) : member.value;
    }
  }
  return Json(std::move(members));
}

Result concat(Arguments all) {
  Json::Array items;
  std::string text;
  for (const Json& each : all) {
    if (each.is_array() != all[0].is_array()) return std::nullopt;
    items.insert(items.end(), each.items().begin(), each.items().end());
    if (!each.is_array()) text += text_of(each);
  }
  return all[0].is_array() ? Json(std::move(items)) : Json(std::move(text));
}

Result format(Arguments all) {
  std::string_view rest = all[0].as_string().value_or("");
  std::string text;
  for (std::size_t open = rest.find('{'); open != rest.npos; open = rest.find('{')) {
    const std::size_t close = rest.find('}', open);
    const std::int64_t index = integer_in(rest.substr(open + 1, close - open - 1)).value_or(-1);
    if (close == rest.npos || index < 0 || index >= std::ssize(all) - 1) return std::nullopt;
    text.append(rest.substr(0, open)).append(text_of(all[static_cast<std::size_t>(index) + 1]));
    if (text.size() > kLongestFormatted) return std::nullopt;
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

Result contains(Arguments all) {
  if (all[0].is_object()) return element_of(all[0], all[1]) != nullptr;
  if (all[0].is_string()) return text_of(all[0]).find(text_of(all[1])) != std::string::npos;
  return std::count(all[0].items().begin(), all[0].items().end(), all[1]) > 0;
}

Result to_int(Arguments all) {
  const std::optional<std::int64_t> number = integer_in(text_of(all[0]));
  return number ? Result(*number) : std::nullopt;
}

Result to_bool(Arguments all) {
  const std::string text = io::to_lower(text_of(all[0]));
  if (all[0].is_number()) return text != "0";
  return text == "true" || text == "false" ? Result(text == "true") : std::nullopt;
}

Result from_json(Arguments all) {
  absl::StatusOr<Json> value = io::parse_json(text_of(all[0]), "", {.max_values = 100'000});
  return value.ok() ? Result(*std::move(value)) : std::nullopt;
}

// Of two or more integers. In 128 bits no single step can overflow.
__extension__ using Wide = __int128;
template <class Step>
Result arithmetic(Arguments all) {
  std::optional<std::int64_t> total = all[0].as_int();
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (!total || !all[i].as_int()) return std::nullopt;
    const Wide next = Step()(Wide{*total}, Wide{*all[i].as_int()});
    if (next < INT64_MIN || next > INT64_MAX) return std::nullopt;
    total = static_cast<std::int64_t>(next);
  }
  return Json(total);
}

template <class Step>
Result division(Arguments all) {
  return all[1] == 0 ? std::nullopt : arithmetic<Step>(all);
}

template <class Order>
Result comparison(Arguments all) {
  if (!all[0].as_int() || !all[1].as_int()) return std::nullopt;
  return Order()(*all[0].as_int(), *all[1].as_int());
}

struct Least {
  Wide operator()(Wide a, Wide b) const { return a < b ? a : b; }
};
struct Greatest {
  Wide operator()(Wide a, Wide b) const { return a < b ? b : a; }
};

std::ptrdiff_t truths(Arguments all) { return std::count(all.begin(), all.end(), Json(true)); }

// How much of its arguments must be settled before a function is called.
enum class Needs { kNothing, kOutermost, kWhole };

struct Function {
  std::size_t fewest_arguments;
  Needs needs;
  Result (*call)(Arguments);
};

const std::map<std::string, Function>& functions() {
  static const std::map<std::string, Function> by_name{
      {"true", {0, Needs::kWhole, [](Arguments) -> Result { return true; }}},
      {"false", {0, Needs::kWhole, [](Arguments) -> Result { return false; }}},
      {"null", {0, Needs::kWhole, [](Arguments) -> Result { return Json(); }}},
      {"coalesce", {1, Needs::kNothing, coalesce}},
      {"if", {3, Needs::kNothing, choose}},
      {"tryget", {2, Needs::kNothing, try_get}},
      {"createobject", {0, Needs::kNothing, create_object}},
      {"createarray", {0, Needs::kNothing, [](Arguments all) -> Result { return Json(all); }}},
      {"union", {1, Needs::kNothing, [](Arguments all) { return merge(all, true); }}},
      {"shallowmerge",
       {1, Needs::kOutermost, [](Arguments all) { return merge(all[0].items(), false); }}},
      {"empty",
       {1, Needs::kOutermost, [](Arguments all) -> Result { return length_of(all[0]) == 0; }}},
      {"length", {1, Needs::kOutermost, [](Arguments all) -> Result { return length_of(all[0]); }}},
      {"contains", {2, Needs::kWhole, contains}},
      {"equals", {2, Needs::kWhole, [](Arguments all) -> Result { return all[0] == all[1]; }}},
      {"not", {1, Needs::kWhole, [](Arguments all) -> Result { return truths(all) == 0; }}},
      {"or", {2, Needs::kWhole, [](Arguments all) -> Result { return truths(all) > 0; }}},
      {"and",
       {2, Needs::kWhole, [](Arguments all) -> Result { return truths(all) == std::ssize(all); }}},
      {"concat", {1, Needs::kWhole, concat}},
      {"format", {1, Needs::kWhole, format}},
      {"string", {1, Needs::kWhole, [](Arguments all) -> Result { return text_of(all[0]); }}},
      {"tolower",
       {1, Needs::kWhole, [](Arguments all) -> Result { return io::to_lower(text_of(all[0])); }}},
      {"int", {1, Needs::kWhole, to_int}},
      {"bool", {1, Needs::kWhole, to_bool}},
      {"json", {1, Needs::kWhole, from_json}},
      {"add", {2, Needs::kWhole, arithmetic<std::plus<>>}},
      {"sub", {2, Needs::kWhole, arithmetic<std::minus<>>}},
      {"mul", {2, Needs::kWhole, arithmetic<std::multiplies<>>}},
      {"div", {2, Needs::kWhole, division<std::divides<>>}},
      {"mod", {2, Needs::kWhole, division<std::modulus<>>}},
      {"min", {2, Needs::kWhole, arithmetic<Least>}},
      {"max", {2, Needs::kWhole, arithmetic<Greatest>}},
      {"less", {2, Needs::kWhole, comparison<std::less<>>}},
      {"lessorequals", {2, Needs::kWhole, comparison<std::less_equal<>>}},
      {"greater", {2, Needs::kWhole, comparison<std::greater<>>}},
      {"greaterorequals", {2, Needs::kWhole, comparison<std::greater_equal<>>}},
  };
  return by_name;
}

}  // namespace

Json unsettled(std::string reason) {
  return Json::object({{std::string(kUnsettledKey), std::move(reason)}});
}

std::optional<std::string_view> why_unsettled(const Json& value) {
  return value.members().size() == 1 ? value[kUnsettledKey].as_string() : std::nullopt;
}

const Json* element_of(const Json& container, const Json& key) {
  if (const auto index = key.as_uint()) {
    return *index < container.items().size() ? &container.items()[*index] : nullptr;
  }
  const std::string name = io::to_lower(key.as_string().value_or(""));
  for (const Json::Member& member : container.members()) {
    if (io::to_lower(member.key) == name) return &member.value;
  }
  return nullptr;
}

Json call_function(std::string_view name, const Json::Array& arguments) {
  const auto found = functions().find(io::to_lower(name));
  if (found == functions().end()) {
    return unsettled(io::cat("calls ", io::quote(name),
                             ", which weir does not work out; put the value in its place"));
  }
  const Function& function = found->second;
  for (const Json& argument : arguments) {
    if (function.needs == Needs::kOutermost && why_unsettled(argument)) return argument;
    const Json* const part = function.needs == Needs::kWhole ? unsettled_part(argument) : nullptr;
    if (part != nullptr) return *part;
  }
  Result result;
  if (arguments.size() >= function.fewest_arguments) result = function.call(arguments);
  if (result) return *std::move(result);
  return unsettled(
      io::cat("calls ", io::quote(name), " with arguments that weir cannot apply it to"));
}

}  // namespace weir::tool::azure
