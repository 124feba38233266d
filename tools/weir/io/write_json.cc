#include <algorithm>
#include <cmath>

#include "tools/weir/io/internal/utf8.h"
#include "tools/weir/io/json.h"
#include "tools/weir/io/strings.h"

namespace weir::tool::io {
namespace {

bool needs_no_json_escape(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

// Beyond what JSON demands: terminals obey the C1 controls, and some readers split on U+2028.
bool needs_numeric_escape(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029;
}

class JsonWriter {
 public:
  JsonWriter(std::string& out, JsonLayout layout)
      : out_(out), indented_(layout == JsonLayout::kIndented) {}

  void write(const Json& value) {
    switch (value.kind()) {
      case Json::Kind::kNull:
        out_ += "null";
        break;
      case Json::Kind::kBool:
        out_ += *value.as_bool() ? "true" : "false";
        break;
      case Json::Kind::kNumber:
        write_number(value);
        break;
      case Json::Kind::kString:
        write_string(*value.as_string());
        break;
      case Json::Kind::kArray:
        write_array(value.items());
        break;
      case Json::Kind::kObject:
        write_object(value.members());
        break;
    }
  }

 private:
  void write_number(const Json& value) {
    if (value.is_integer()) {
      out_ += value.as_int() ? cat(*value.as_int()) : cat(*value.as_uint());
    } else {
      out_ += std::isfinite(*value.as_double()) ? shortest_decimal(*value.as_double()) : "null";
    }
  }

  void write_string(std::string_view text) {
    out_ += '"';
    if (std::all_of(text.begin(), text.end(), needs_no_json_escape)) {
      out_ += text;
    } else {
      internal::for_each_character(text, [this](internal::Character character, std::string_view) {
        write_character(character.valid ? character.code : internal::kReplacement);
      });
    }
    out_ += '"';
  }

  void write_character(char32_t code) {
    if (code == '\n') {
      out_ += "\\n";
    } else if (code == '\t') {
      out_ += "\\t";
    } else if (needs_numeric_escape(code)) {
      out_ += "\\u";
      internal::append_hex(out_, code, 4);
    } else {
      if (code == '"' || code == '\\') out_ += '\\';
      internal::append_utf8(out_, code);
    }
  }

  void write_array(const Json::Array& items) {
    // A series of samples would otherwise take a line for each.
    const bool one_line =
        std::all_of(items.begin(), items.end(), [](const Json& item) { return item.is_number(); });
    out_ += '[';
    ++depth_;
    for (const Json& item : items) {
      if (&item != items.data()) out_ += one_line && indented_ ? ", " : ",";
      if (!one_line) new_line();
      write(item);
    }
    --depth_;
    if (!one_line) new_line();
    out_ += ']';
  }

  void write_object(const Json::Object& members) {
    out_ += '{';
    ++depth_;
    for (const Json::Member& member : members) {
      if (&member != members.data()) out_ += ',';
      new_line();
      write_string(member.key);
      out_ += indented_ ? ": " : ":";
      write(member.value);
    }
    --depth_;
    if (!members.empty()) new_line();
    out_ += '}';
  }

  void new_line() {
    if (indented_) out_.append(1, '\n').append(2 * depth_, ' ');
  }

  std::string& out_;
  bool indented_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string write_json(const Json& value, JsonLayout layout) {
  std::string out;
  JsonWriter(out, layout).write(value);
  if (layout == JsonLayout::kIndented) out += '\n';
  return out;
}

std::string describe(const Json& value) {
  if (value.is_array()) return "a list";
  if (value.is_object()) return "an object";
  if (value.is_string()) return quote(*value.as_string());
  if (value.is_number() && !value.is_integer()) return shortest_decimal(*value.as_double());
  return write_json(value, JsonLayout::kOneLine);
}

}  // namespace weir::tool::io
