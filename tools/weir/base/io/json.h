// A JSON value that is cheap to compile and to build. JSON and YAML files are both read into it.
//
// Objects keep their members in order, and look keys up by a linear search. Integers are exact
// over the whole of int64 and uint64. No accessor throws: the wrong kind gives nothing.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace weir::tool::io {

// Where a value starts in its file, counted from 1 in characters. Line 0: it was not read.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

// "source:line:column", or only the source where there is no position.
std::string locate(std::string_view source, Position position);

class Json {
 public:
  enum class Kind { kNull, kBool, kNumber, kString, kArray, kObject };
  struct Member;
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;

  // NOLINTBEGIN(google-explicit-constructor): values convert, so that documents read as literals.
  Json() noexcept;
  Json(std::nullptr_t) noexcept;
  Json(bool value) noexcept;
  Json(std::int64_t value) noexcept;
  Json(std::uint64_t value) noexcept;
  Json(double value) noexcept;
  Json(const char* text);
  Json(std::string_view text);
  Json(std::string text) noexcept;
  Json(Array items) noexcept;
  Json(Object members) noexcept;
  template <std::signed_integral Integer>
  Json(Integer value) noexcept : Json(static_cast<std::int64_t>(value)) {}
  template <std::unsigned_integral Integer>
  Json(Integer value) noexcept : Json(static_cast<std::uint64_t>(value)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(google-explicit-constructor)
  Json(const void*) = delete;  // It would become a bool.

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  // Json::object({{"name", name}, {"count", 3}}). These copy: add large values with set().
  static Json object(std::initializer_list<Member> members);
  static Json object();
  static Json array(std::initializer_list<Json> items = {});
  template <class Range>
  static Json array_of(const Range& range) {
    return Array(range.begin(), range.end());
  }

  Kind kind() const;
  bool is_null() const { return kind() == Kind::kNull; }
  bool is_bool() const { return kind() == Kind::kBool; }
  bool is_number() const { return kind() == Kind::kNumber; }
  bool is_string() const { return kind() == Kind::kString; }
  bool is_array() const { return kind() == Kind::kArray; }
  bool is_object() const { return kind() == Kind::kObject; }
  // Written without a fraction or an exponent.
  bool is_integer() const;

  std::optional<bool> as_bool() const;
  // Any number that is exactly such an integer, 1e3 included.
  std::optional<std::int64_t> as_int() const;
  std::optional<std::uint64_t> as_uint() const;
  std::optional<double> as_double() const;
  std::optional<std::string_view> as_string() const;

  // Empty for another kind.
  const Array& items() const;
  const Object& members() const;
  const Json* find(std::string_view key) const;
  Json* find(std::string_view key);
  // Null where there is no such member, so that lookups chain.
  const Json& operator[](std::string_view key) const;

  // These first replace a value of another kind with an empty array or object.
  Array& mutable_items();
  Object& mutable_members();
  void push_back(Json item);
  // Replaces the member or adds it last, and returns *this.
  Json& set(std::string_view key, Json value);

  Position position() const { return position_; }
  void set_position(Position position) { position_ = position; }

  // Numbers compare by value; the order of members and positions do not count.
  bool operator==(const Json& other) const;

 private:
  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, Array,
               Object>
      value_;
  Position position_;
};

struct Json::Member {
  std::string key;
  Json value;
};

enum class JsonLayout { kIndented, kOneLine };

// Strict JSON: NaN and infinities become null, and bytes that are not UTF-8 become U+FFFD.
// kIndented ends with a newline; kOneLine holds none.
std::string write_json(const Json& value, JsonLayout layout = JsonLayout::kIndented);

// For messages: a scalar as it is written, cut short if long; else "a list" or "an object".
std::string describe(const Json& value);

}  // namespace weir::tool::io
