// Reads and writes JSON text. This is the only file that includes nlohmann-json.
#include <algorithm>
#include <cmath>
#include <iterator>

#include <nlohmann/json.hpp>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/internal/builder.h"
#include "tools/weir/base/io/internal/lenient_json.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

// SAX events carry no position, so the iterator reports how far the parser has read.
// NOLINTBEGIN(readability-identifier-naming): the standard's names.
struct ReportingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  ReportingIterator& operator++() {
    *reached = ++at;
    return *this;
  }
  bool operator==(const ReportingIterator& other) const { return at == other.at; }

  const char* at;
  const char** reached;
};
// NOLINTEND(readability-identifier-naming)

// Turns offsets, which must not decrease, into positions.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text) : text_(text) {}

  Position at(std::size_t offset) {
    for (; counted_ < offset; ++counted_) {
      const char byte = text_[counted_];
      if (byte == '\n') {
        position_ = {position_.line + 1, 1};
      } else if ((byte & 0xC0) != 0x80) {
        ++position_.column;
      }
    }
    return position_;
  }

 private:
  std::string_view text_;
  std::size_t counted_ = 0;
  Position position_{1, 1};
};

// The library's account of a fault, without its own position and without the text last read.
std::string library_cause(std::string_view message) {
  const std::size_t start = message.find(" - ");
  if (start == std::string_view::npos) return "a number is too large";
  message.remove_prefix(start + 3);
  return std::string(message.substr(0, message.find("; last read")));
}

class JsonEvents {
 public:
  JsonEvents(std::string_view original, std::string_view strict, const JsonOptions& options)
      : original_(original),
        strict_(strict),
        reached_(strict.data()),
        lines_(original),
        builder_(options.max_depth, options.max_values, options.allow_duplicate_keys) {}

  bool parse() {
    const ReportingIterator begin{strict_.data(), &reached_};
    const ReportingIterator end{strict_.data() + strict_.size(), &reached_};
    if (!nlohmann::json::sax_parse(begin, end, this)) return false;
    // The library takes a zero byte for the end.
    const std::size_t zero = strict_.find('\0');
    return zero == std::string_view::npos || syntax_fault(zero, "");
  }

  internal::Builder& builder() { return builder_; }

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    const std::size_t start = next_token();
    const auto stood_for =
        value == 0 ? internal::leading_non_finite(original_.substr(start)) : std::nullopt;
    return builder_.add(stood_for ? Json(stood_for->value) : Json(value), lines_.at(start));
  }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const nlohmann::json::binary_t&) { return false; }
  bool key(const std::string& name) {
    next_token();
    builder_.key(name);
    return true;
  }
  bool start_object(std::size_t) { return open(Json::Kind::kObject); }
  bool start_array(std::size_t) { return open(Json::Kind::kArray); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t read, const std::string&, const nlohmann::json::exception& error) {
    const std::size_t token = next_token();
    const std::string cause = library_cause(error.what());
    if (read > strict_.size() && (builder_.depth() > 0 || strict_.substr(token).starts_with('"'))) {
      return builder_.fail(lines_.at(strict_.size()),
                           "not valid JSON: it ends too early; was the file truncated?");
    }
    const bool inside_string = cause.starts_with("invalid string");
    return syntax_fault(inside_string ? std::min(read, strict_.size()) - 1 : token, cause);
  }

 private:
  bool add(Json value) { return builder_.add(std::move(value), lines_.at(next_token())); }
  bool open(Json::Kind kind) { return builder_.open(kind, lines_.at(next_token())); }
  bool close() {
    next_token();
    return builder_.close();
  }

  // Where the token that the parser has just read starts.
  std::size_t next_token() {
    std::size_t start = previous_end_;
    previous_end_ = static_cast<std::size_t>(reached_ - strict_.data());
    const auto between_tokens = [](char byte) {
      return byte == ' ' || byte == '\n' || byte == ':' || byte == ',' || byte == '\t' ||
             byte == '\r';
    };
    while (start + 1 < previous_end_ && between_tokens(strict_[start])) ++start;
    // A number's end is only found by reading one byte more.
    const char first = start < strict_.size() ? strict_[start] : '\0';
    const bool number = first == '-' || (first >= '0' && first <= '9');
    if (number && previous_end_ > start + 1) {
      const char last = strict_[previous_end_ - 1];
      if (last < '0' || last > '9') --previous_end_;
    }
    return start;
  }

  bool syntax_fault(std::size_t offset, const std::string& cause) {
    return builder_.fail(lines_.at(offset), "not valid JSON: " + explain(offset, cause));
  }

  std::string explain(std::size_t offset, const std::string& cause) const {
    const std::string_view rest = original_.substr(offset);
    if (rest.starts_with('\0')) return "it holds a zero byte";
    if (cause.starts_with("invalid string")) return cause;
    if (rest.starts_with("//") || rest.starts_with("/*")) return "unexpected comment";
    if (rest.starts_with('\'') || rest.starts_with("“")) return "strings take plain double quotes";
    if (internal::leading_non_finite(rest)) return "unexpected NaN, infinity or bare word";
    if (trim(strict_.substr(0, offset)).ends_with(',') && rest.find_first_of("]}") == 0) {
      return cat("a comma before '", rest[0], "'");
    }
    return cause == "invalid literal" ? "unexpected text outside quotes" : cause;
  }

  std::string_view original_;
  std::string_view strict_;
  const char* reached_;
  std::size_t previous_end_ = 0;
  LineCounter lines_;
  internal::Builder builder_;
};

// Every value but the first follows a comma, or is the first in its container. Counting those
// takes no memory, so that a file with too many is refused before any of it is built.
bool has_too_many_values(std::string_view strict, std::size_t most) {
  if (strict.size() / 2 < most) return false;
  std::size_t values = 1;
  bool in_string = false;
  bool opened = false;
  for (std::size_t i = 0; i < strict.size() && values <= most; ++i) {
    const char byte = strict[i];
    if (in_string) {
      if (byte == '\\') ++i;
      in_string = byte != '"';
    } else if (static_cast<unsigned char>(byte) > ' ') {
      if (byte == ',' || (opened && byte != ']' && byte != '}')) ++values;
      opened = byte == '[' || byte == '{';
      in_string = byte == '"';
    }
  }
  return values > most;
}

absl::StatusOr<Json> parse_decoded_json(std::string_view text, std::string_view source,
                                        const JsonOptions& options) {
  if (trim(text).empty()) return bad_input(source, ": is empty; expected JSON");
  const std::optional<std::string> strict = internal::make_strict(text, options);
  if (has_too_many_values(strict ? *strict : text, options.max_values)) {
    return bad_input(source, ": more than the limit of ", format_count(options.max_values),
                     " values");
  }
  JsonEvents events(text, strict ? *strict : text, options);
  if (events.parse()) return events.builder().take_root();
  const internal::Fault& fault = events.builder().fault();
  return bad_input(locate(source, fault.position), ": ", fault.cause);
}

nlohmann::ordered_json to_library(const Json& value) {
  using Library = nlohmann::ordered_json;
  if (value.is_array()) {
    Library items = Library::array();
    for (const Json& item : value.items()) items.push_back(to_library(item));
    return items;
  }
  if (value.is_object()) {
    // Our keys are distinct already, and the library would search them all at each insertion.
    Library::object_t members;
    members.reserve(value.members().size());
    for (const auto& [key, member] : value.members()) members.emplace_back(key, to_library(member));
    return members;
  }
  if (const auto text = value.as_string()) return *text;
  if (const auto truth = value.as_bool()) return *truth;
  const std::optional<double> number = value.as_double();
  if (!number) return nullptr;
  // A whole number is written as 2 rather than 2.0.
  if (value.is_integer() || std::abs(*number) < 1e15) {
    if (const auto whole = value.as_int()) return *whole;
    if (const auto whole = value.as_uint()) return *whole;
  }
  return *number;
}

}  // namespace

absl::StatusOr<Json> parse_json(std::string_view text, std::string_view source,
                                const JsonOptions& options) {
  if (text.size() > options.max_bytes) {
    return bad_input(source, ": larger than the limit of ", format_binary_bytes(options.max_bytes));
  }
  return parse_decoded_json(text, source, options);
}

absl::StatusOr<Json> read_json(const std::string& path, const JsonOptions& options) {
  WEIR_ASSIGN_OR_RETURN(const std::string text, read_text(path, options.max_bytes));
  return parse_decoded_json(text, path, options);
}

std::string write_json(const Json& value, JsonLayout layout) {
  const bool indented = layout == JsonLayout::kIndented;
  const std::string text = to_library(value).dump(indented ? 2 : -1, ' ', /*ensure_ascii=*/false,
                                                  nlohmann::json::error_handler_t::replace);
  return escape_json_controls(text) + (indented ? "\n" : "");
}

std::string describe(const Json& value) {
  if (value.is_array()) return "a list";
  if (value.is_object()) return "an object";
  if (value.is_string()) return quote(*value.as_string());
  if (value.is_number() && !value.is_integer()) return shortest_decimal(*value.as_double());
  return write_json(value, JsonLayout::kOneLine);
}

}  // namespace weir::tool::io
