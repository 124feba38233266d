// Typed access to a document that a user wrote. The reader keeps the first fault, as
// "source:line:column: key.path: cause", so that code reads straight through and checks once.
//
//   Reader reader(document, path);
//   const Field root = reader.root();
//   root.allow_keys({"name", "phases"});
//   plan.name = root["name"].required().string().value_or("");
//   for (const Field& phase : root["phases"].items()) {
//     plan.loads.push_back(phase["load"].number(0, 100).value_or(1));
//   }
//   return reader.status();
//
// A getter gives nothing for an absent or null field, which is no fault, and for a bad one.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "tools/weir/base/io/json.h"

namespace weir::tool::io {

class Reader;

// A place in the document, which may hold nothing. Valid while its Reader is.
class Field {
 public:
  Field operator[](std::string_view key) const;
  std::vector<Field> items() const;
  std::vector<Field> members() const;
  // For a list that may be long: makes one field at a time, and stops at the reader's first fault.
  void for_each_item(const std::function<void(const Field&)>& visit) const;

  bool present() const { return !value_->is_null(); }
  const Json& json() const { return *value_; }
  // As in "queues[3].arguments".
  const std::string& path() const { return path_; }
  // Of a field from members().
  std::string_view key() const { return key_; }

  Field required() const;
  // Any other key is a fault, reported with the nearest known one.
  void allow_keys(const std::vector<std::string_view>& known) const;
  // Records a fault of the caller's own finding at this place.
  void fail(std::string_view cause) const;

  // Numbers and booleans may also be written in quotes. Ranges include both ends.
  std::optional<bool> boolean() const;
  std::optional<std::string> string() const;
  std::optional<std::int64_t> integer(
      std::int64_t min = std::numeric_limits<std::int64_t>::min(),
      std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  std::optional<double> number(double min = std::numeric_limits<double>::lowest(),
                               double max = std::numeric_limits<double>::max()) const;
  // The index of the string among `names`.
  std::optional<std::size_t> choice(const std::vector<std::string_view>& names) const;

  // With units, as units.h reads them.
  std::optional<std::uint64_t> count(
      std::uint64_t min = 0, std::uint64_t max = std::numeric_limits<std::uint64_t>::max()) const;
  std::optional<std::uint64_t> bytes(
      std::uint64_t min = 0, std::uint64_t max = std::numeric_limits<std::uint64_t>::max()) const;
  std::optional<std::chrono::nanoseconds> duration() const;
  std::optional<double> rate() const;
  std::optional<double> fraction() const;

  // A format's version: from 1 to `newest`, and 1 where absent. A newer one is refused as such.
  int version(int newest) const;

 private:
  friend class Reader;
  Field(Reader& reader, const Json& value, std::string path, Position position);

  Field member(std::string_view key, const Json& value) const;
  bool expect(Json::Kind kind, std::string_view expected) const;
  void mismatch(std::string_view expected) const;
  template <class T, class Parse>
  std::optional<T> parsed(Parse parse, std::string_view expected) const;
  template <class T>
  std::optional<T> within(std::optional<T> value, T min, T max) const;

  Reader* reader_;
  const Json* value_;
  std::string path_;
  std::string_view key_;
  Position position_;
};

class Reader {
 public:
  // `document` must outlive the reader. `source` names it in errors.
  Reader(const Json& document, std::string_view source) : document_(document), source_(source) {}
  Reader(Json&&, std::string_view) = delete;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  Field root() { return {*this, document_, "", document_.position()}; }
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

 private:
  friend class Field;

  const Json& document_;
  std::string source_;
  absl::Status status_;
};

}  // namespace weir::tool::io
