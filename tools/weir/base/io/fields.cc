#include "tools/weir/base/io/fields.h"

#include <algorithm>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

std::string member_path(const std::string& parent, std::string_view key) {
  const auto is_simple = [](char byte) {
    return byte > ' ' && byte <= '~' && byte != '.' && byte != '[' && byte != '"';
  };
  constexpr std::size_t kLongestBareKey = 64;
  if (key.empty() || key.size() > kLongestBareKey ||
      !std::all_of(key.begin(), key.end(), is_simple)) {
    return cat(parent, "[", quote(key), "]");
  }
  return cat(parent, parent.empty() ? "" : ".", key);
}

template <class T>
std::string range_text(T min, T max) {
  if (max == std::numeric_limits<T>::max()) return cat("at least ", min);
  if (std::is_signed_v<T> && min == std::numeric_limits<T>::lowest()) return cat("at most ", max);
  return cat(min, " to ", max);
}

}  // namespace

Field::Field(Reader& reader, const Json& value, std::string path, Position position)
    : reader_(&reader),
      value_(&value),
      path_(std::move(path)),
      position_(value.position().line != 0 ? value.position() : position) {}

Field Field::member(std::string_view key, const Json& value) const {
  return {*reader_, value, member_path(path_, key), position_};
}

Field Field::operator[](std::string_view key) const {
  expect(Json::Kind::kObject, "an object");
  return member(key, (*value_)[key]);
}

std::vector<Field> Field::items() const {
  std::vector<Field> fields;
  if (!expect(Json::Kind::kArray, "a list")) return fields;
  fields.reserve(value_->items().size());
  for (const Json& item : value_->items()) {
    fields.push_back({*reader_, item, cat(path_, "[", fields.size(), "]"), position_});
  }
  return fields;
}

void Field::for_each_item(const std::function<void(const Field&)>& visit) const {
  if (!expect(Json::Kind::kArray, "a list")) return;
  for (std::size_t i = 0; i < value_->items().size() && reader_->ok(); ++i) {
    visit({*reader_, value_->items()[i], cat(path_, "[", i, "]"), position_});
  }
}

std::vector<Field> Field::members() const {
  std::vector<Field> fields;
  if (!expect(Json::Kind::kObject, "an object")) return fields;
  fields.reserve(value_->members().size());
  for (const Json::Member& entry : value_->members()) {
    fields.emplace_back(member(entry.key, entry.value)).key_ = entry.key;
  }
  return fields;
}

Field Field::required() const {
  if (!present()) fail("is required");
  return *this;
}

void Field::allow_keys(const std::vector<std::string_view>& known) const {
  if (!expect(Json::Kind::kObject, "an object") || !reader_->ok()) return;
  for (const Json::Member& entry : value_->members()) {
    if (std::find(known.begin(), known.end(), entry.key) == known.end()) {
      return member(entry.key, entry.value).fail("unknown key; " + suggest(entry.key, known));
    }
  }
}

void Field::fail(std::string_view cause) const {
  if (!reader_->ok()) return;
  reader_->status_ =
      bad_input(locate(reader_->source_, position_), ": ", path_, path_.empty() ? "" : ": ", cause);
}

bool Field::expect(Json::Kind kind, std::string_view expected) const {
  if (present() && value_->kind() != kind) mismatch(expected);
  return value_->kind() == kind;
}

void Field::mismatch(std::string_view expected) const {
  // A misplaced string may be a secret, and its kind says enough.
  const bool wants_structure = expected == "an object" || expected == "a list";
  fail(cat("expected ", expected, ", found ",
           wants_structure && value_->is_string() ? "text" : describe(*value_)));
}

template <class T, class Parse>
std::optional<T> Field::parsed(Parse parse, std::string_view expected) const {
  if (!present()) return std::nullopt;
  if (!value_->is_string() && !value_->is_number()) {
    mismatch(expected);
    return std::nullopt;
  }
  const absl::StatusOr<T> result =
      value_->is_string() ? parse(*value_->as_string()) : parse(describe(*value_));
  if (result.ok()) return *result;
  fail(message_of(result.status()));
  return std::nullopt;
}

template <class T>
std::optional<T> Field::within(std::optional<T> value, T min, T max) const {
  if (!value || (*value >= min && *value <= max)) return value;
  fail(cat(describe(*value_), " is out of range; allowed: ", range_text(min, max)));
  return std::nullopt;
}

std::optional<bool> Field::boolean() const {
  if (const auto text = value_->as_string()) {
    const std::string word = to_lower(*text);
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
  }
  expect(Json::Kind::kBool, "true or false");
  return value_->as_bool();
}

std::optional<std::string> Field::string() const {
  if (!expect(Json::Kind::kString, "text")) return std::nullopt;
  return std::string(*value_->as_string());
}

std::optional<std::int64_t> Field::integer(std::int64_t min, std::int64_t max) const {
  if (const auto value = value_->as_int()) return within(value, min, max);
  return within(parsed<std::int64_t>(parse_integer, "a whole number"), min, max);
}

std::optional<double> Field::number(double min, double max) const {
  return within(parsed<double>(parse_number, "a number"), min, max);
}

std::optional<std::size_t> Field::choice(const std::vector<std::string_view>& names) const {
  if (!present()) return std::nullopt;
  const std::string_view word = value_->as_string().value_or("");
  const auto found = std::find(names.begin(), names.end(), word);
  if (value_->is_string() && found != names.end()) {
    return static_cast<std::size_t>(found - names.begin());
  }
  fail(cat(describe(*value_), " is not allowed; ", suggest(word, names)));
  return std::nullopt;
}

std::optional<std::uint64_t> Field::count(std::uint64_t min, std::uint64_t max) const {
  return within(parsed<std::uint64_t>(parse_count, "a count"), min, max);
}

std::optional<std::uint64_t> Field::bytes(std::uint64_t min, std::uint64_t max) const {
  return within(parsed<std::uint64_t>(parse_bytes, "a size"), min, max);
}

std::optional<std::chrono::nanoseconds> Field::duration() const {
  return parsed<std::chrono::nanoseconds>(parse_duration, "a time");
}

std::optional<double> Field::rate() const { return parsed<double>(parse_rate, "a rate"); }

std::optional<double> Field::fraction() const {
  return parsed<double>(parse_fraction, "a fraction or a percentage");
}

int Field::version(int newest) const {
  const std::int64_t found = integer(1).value_or(1);
  if (found <= newest) return static_cast<int>(found);
  fail(cat("version ", found, " needs a newer weir; this one reads up to version ", newest));
  return newest;
}

}  // namespace weir::tool::io
