#include "tools/weir/base/io/json.h"

#include <algorithm>
#include <cmath>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::io {
namespace {

bool is_whole_between(double value, double min, double past_max) {
  return value >= min && value < past_max && std::trunc(value) == value;
}

bool same_number(const Json& a, const Json& b) {
  if (a.as_int() || b.as_int()) return a.as_int() == b.as_int();
  if (a.as_uint() || b.as_uint()) return a.as_uint() == b.as_uint();
  return a.as_double() == b.as_double();
}

bool same_members(const Json& a, const Json& b) {
  if (a.members().size() != b.members().size()) return false;
  for (std::size_t i = 0; i < a.members().size(); ++i) {
    const Json::Member& member = a.members()[i];
    const Json::Member& opposite = b.members()[i];
    const Json* match = opposite.key == member.key ? &opposite.value : b.find(member.key);
    if (match == nullptr || *match != member.value) return false;
  }
  return true;
}

}  // namespace

std::string locate(std::string_view source, Position position) {
  if (position.line == 0) return std::string(source);
  return cat(source, ":", position.line, ":", position.column);
}

Json::Json() noexcept = default;
Json::Json(std::nullptr_t) noexcept {}
Json::Json(bool value) noexcept : value_(value) {}
Json::Json(std::int64_t value) noexcept : value_(value) {}
Json::Json(std::uint64_t value) noexcept : value_(value) {}
Json::Json(double value) noexcept : value_(value) {}
Json::Json(const char* text) : value_(std::in_place_type<std::string>, text) {}
Json::Json(std::string_view text) : value_(std::in_place_type<std::string>, text) {}
Json::Json(std::string text) noexcept : value_(std::in_place_type<std::string>, std::move(text)) {}
Json::Json(Array items) noexcept : value_(std::in_place_type<Array>, std::move(items)) {}
Json::Json(Object members) noexcept : value_(std::in_place_type<Object>, std::move(members)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

// Both go through a temporary, because `other` may be a part of this value.
Json& Json::operator=(const Json& other) { return *this = Json(other); }

Json& Json::operator=(Json&& other) noexcept {
  Json taken(std::move(other));
  value_ = std::move(taken.value_);
  position_ = taken.position_;
  return *this;
}

Json Json::object(std::initializer_list<Member> members) { return Object(members); }
Json Json::object() { return Object(); }
Json Json::array(std::initializer_list<Json> items) { return Array(items); }

Json::Kind Json::kind() const {
  static constexpr Kind kByAlternative[] = {Kind::kNull,   Kind::kBool,   Kind::kNumber,
                                            Kind::kNumber, Kind::kNumber, Kind::kString,
                                            Kind::kArray,  Kind::kObject};
  return kByAlternative[value_.index()];
}

bool Json::is_integer() const { return is_number() && !std::holds_alternative<double>(value_); }

std::optional<bool> Json::as_bool() const {
  if (const auto* value = std::get_if<bool>(&value_)) return *value;
  return std::nullopt;
}

std::optional<std::int64_t> Json::as_int() const {
  if (const auto* value = std::get_if<std::int64_t>(&value_)) return *value;
  if (const auto* value = std::get_if<std::uint64_t>(&value_)) {
    if (std::in_range<std::int64_t>(*value)) return static_cast<std::int64_t>(*value);
  }
  if (const auto* value = std::get_if<double>(&value_)) {
    // -2^63 is left out: integers below it are rounded to it when read.
    if (*value != -0x1p63 && is_whole_between(*value, -0x1p63, 0x1p63)) {
      return static_cast<std::int64_t>(*value);
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> Json::as_uint() const {
  if (const auto* value = std::get_if<std::uint64_t>(&value_)) return *value;
  if (const auto* value = std::get_if<std::int64_t>(&value_)) {
    if (*value >= 0) return static_cast<std::uint64_t>(*value);
  }
  if (const auto* value = std::get_if<double>(&value_)) {
    if (is_whole_between(*value, 0, 0x1p64)) return static_cast<std::uint64_t>(*value);
  }
  return std::nullopt;
}

std::optional<double> Json::as_double() const {
  if (const auto* value = std::get_if<double>(&value_)) return *value;
  if (const auto* value = std::get_if<std::int64_t>(&value_)) return static_cast<double>(*value);
  if (const auto* value = std::get_if<std::uint64_t>(&value_)) return static_cast<double>(*value);
  return std::nullopt;
}

std::optional<std::string_view> Json::as_string() const {
  if (const auto* value = std::get_if<std::string>(&value_)) return *value;
  return std::nullopt;
}

const Json::Array& Json::items() const {
  static const Array kNone;
  const auto* array = std::get_if<Array>(&value_);
  return array != nullptr ? *array : kNone;
}

const Json::Object& Json::members() const {
  static const Object kNone;
  const auto* object = std::get_if<Object>(&value_);
  return object != nullptr ? *object : kNone;
}

const Json* Json::find(std::string_view key) const {
  for (const Member& member : members()) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

Json* Json::find(std::string_view key) { return const_cast<Json*>(std::as_const(*this).find(key)); }

const Json& Json::operator[](std::string_view key) const {
  static const Json kAbsent;
  const Json* value = find(key);
  return value != nullptr ? *value : kAbsent;
}

Json::Array& Json::mutable_items() {
  return is_array() ? std::get<Array>(value_) : value_.emplace<Array>();
}

Json::Object& Json::mutable_members() {
  return is_object() ? std::get<Object>(value_) : value_.emplace<Object>();
}

void Json::push_back(Json item) { mutable_items().push_back(std::move(item)); }

Json& Json::set(std::string_view key, Json value) {
  if (Json* existing = find(key)) {
    *existing = std::move(value);
  } else {
    mutable_members().push_back({std::string(key), std::move(value)});
  }
  return *this;
}

bool Json::operator==(const Json& other) const {
  if (kind() != other.kind()) return false;
  if (is_number()) return same_number(*this, other);
  if (is_object()) return same_members(*this, other);
  return as_bool() == other.as_bool() && as_string() == other.as_string() &&
         items() == other.items();
}

}  // namespace weir::tool::io
