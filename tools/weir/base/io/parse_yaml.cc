// The only file that includes yaml-cpp. It takes the parser's events, not its nodes, so that
// limits apply while a file is read.
#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "tools/weir/base/io/internal/builder.h"
#include "tools/weir/base/io/internal/yaml_scalar.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io {
namespace {

// Unwinds the parser once the builder has a fault.
struct StopParsing : std::exception {};

Position position_of(const YAML::Mark& mark) {
  if (mark.is_null()) return {};
  return {static_cast<std::uint32_t>(mark.line + 1), static_cast<std::uint32_t>(mark.column + 1)};
}

struct Weight {
  std::size_t values = 1;
  std::size_t text_bytes = 0;
  std::size_t depth = 0;
};

Weight weigh(const Json& value) {
  Weight total{1, value.as_string().value_or("").size(), 0};
  const auto include = [&total](const Json& child, std::size_t key_bytes) {
    const Weight weight = weigh(child);
    total.values += weight.values;
    total.text_bytes += weight.text_bytes + key_bytes;
    total.depth = std::max(total.depth, weight.depth);
  };
  for (const Json& item : value.items()) include(item, 0);
  for (const Json::Member& member : value.members()) include(member.value, member.key.size());
  if (value.is_array() || value.is_object()) ++total.depth;
  return total;
}

class YamlEvents final : public YAML::EventHandler {
 public:
  explicit YamlEvents(const YamlOptions& options)
      : builder_(options.max_depth, options.max_values, false),
        copy_bytes_left_(options.max_bytes) {}

  std::vector<Json> take_documents() { return std::move(documents_); }
  const internal::Fault& fault() const { return builder_.fault(); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray ',' the library reports empty documents for ever.
    if (mark.pos == document_start_) stop(position_of(mark), "not valid YAML: unexpected text");
    document_start_ = mark.pos;
    anchors_.clear();
  }

  void OnDocumentEnd() override {
    if (Json root = builder_.take_root(); !root.is_null()) documents_.push_back(std::move(root));
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (builder_.expects_key()) stop(position_of(mark), "a key is missing");
    check(builder_.add({}, position_of(mark)));
    remember(anchor, builder_.last());
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (builder_.expects_key()) {
      builder_.key(text);
      remember(anchor, text);
      return;
    }
    const bool is_text = tag == "!" || tag.ends_with(":str");
    check(builder_.add(is_text ? text : internal::resolve_plain_scalar(text), position_of(mark)));
    remember(anchor, builder_.last());
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Position position = position_of(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) stop(position, "an alias refers to the value that holds it");
    const Json& value = found->second;
    charge_copy(value, true, position);
    if (!builder_.expects_key()) return check(builder_.add(value, position));
    if (!value.is_string()) stop(position, "a key must be text");
    builder_.key(std::string(*value.as_string()));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(Json::Kind::kArray, mark, anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(Json::Kind::kObject, mark, anchor);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static void check(bool accepted) {
    if (!accepted) throw StopParsing();
  }

  [[noreturn]] void stop(Position position, std::string cause) {
    builder_.fail(position, std::move(cause));
    throw StopParsing();
  }

  void open(Json::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (builder_.expects_key()) {
      stop(position_of(mark), "a key must be text; is this a template that was not filled in?");
    }
    check(builder_.open(kind, position_of(mark)));
    open_anchors_.push_back(anchor);
  }

  void close() {
    check(builder_.close());
    apply_merge_key(builder_.last());
    remember(open_anchors_.back(), builder_.last());
    open_anchors_.pop_back();
  }

  void remember(YAML::anchor_t anchor, const Json& value) {
    if (anchor == YAML::NullAnchor) return;
    charge_copy(value, false, value.position());
    anchors_[anchor] = value;
  }

  void charge_copy(const Json& value, bool placed, Position position) {
    const Weight weight = weigh(value);
    if (weight.text_bytes > copy_bytes_left_) stop(position, "aliases expand to too much text");
    copy_bytes_left_ -= weight.text_bytes;
    if (!builder_.charge(weight.values, placed ? weight.depth : 0, position)) {
      stop(position, "aliases expand too far: " + builder_.fault().cause);
    }
  }

  // The object's own keys win, then those of earlier sources.
  void apply_merge_key(Json& object) {
    Json* merged = object.find("<<");
    if (merged == nullptr) return;
    Json sources = std::move(*merged);
    if (!sources.is_array()) sources = Json::array({sources});
    Json::Object& members = object.mutable_members();
    std::erase_if(members, [](const Json::Member& member) { return member.key == "<<"; });
    std::set<std::string> keys;
    for (const Json::Member& member : members) keys.insert(member.key);
    for (Json& source : sources.mutable_items()) {
      if (!source.is_object()) stop(source.position(), "<< merges only mappings");
      for (Json::Member& member : source.mutable_members()) {
        if (keys.insert(member.key).second) members.push_back(std::move(member));
      }
    }
  }

  internal::Builder builder_;
  std::uint64_t copy_bytes_left_;
  std::map<YAML::anchor_t, Json> anchors_;
  std::vector<YAML::anchor_t> open_anchors_;
  std::vector<Json> documents_;
  int document_start_ = -1;
};

// The library scans all of a bracketed value before its first event, at some hundred bytes of
// memory a bracket. This looks no closer than it must to refuse such a file first.
bool has_runaway_brackets(std::string_view text) {
  constexpr std::size_t kMostUnclosed = 10'000;
  std::size_t unclosed = 0;
  for (const char byte : text) {
    if ((byte == '[' || byte == '{') && ++unclosed > kMostUnclosed) return true;
    if ((byte == ']' || byte == '}') && unclosed > 0) --unclosed;
  }
  return false;
}

std::string yaml_hint(std::string_view text, const YAML::Mark& mark) {
  const std::size_t offset = std::min(static_cast<std::size_t>(mark.pos), text.size());
  const std::size_t line = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const std::string_view rest = text.substr(line);
  const bool tabbed = rest.substr(0, rest.find_first_not_of(" \t")).find('\t') != std::string::npos;
  return tabbed ? "; indent with spaces, not tabs" : "";
}

}  // namespace

absl::StatusOr<std::vector<Json>> parse_yaml_documents(std::string_view text,
                                                       std::string_view source,
                                                       const YamlOptions& options) {
  if (text.size() > options.max_bytes) {
    return bad_input(source, ": larger than the limit of ", format_binary_bytes(options.max_bytes));
  }
  // The library would take a zero byte for a sign of UTF-16, and \4 for the end of the file.
  if (text.find_first_of(std::string_view("\0\4", 2)) != std::string_view::npos) {
    return bad_input(source, ": not valid YAML: it holds binary data");
  }
  if (has_runaway_brackets(text)) {
    return bad_input(source, ": nested deeper than the limit of ", options.max_depth, " levels");
  }
  YamlEvents events(options);
  std::istringstream stream{std::string(text)};
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const StopParsing&) {
    return bad_input(locate(source, events.fault().position), ": ", events.fault().cause);
  } catch (const YAML::Exception& error) {
    return bad_input(locate(source, position_of(error.mark)), ": not valid YAML: ", error.msg,
                     yaml_hint(text, error.mark));
  }
  return events.take_documents();
}

absl::StatusOr<Json> parse_yaml(std::string_view text, std::string_view source,
                                const YamlOptions& options) {
  WEIR_ASSIGN_OR_RETURN(std::vector<Json> documents, parse_yaml_documents(text, source, options));
  if (documents.empty() && options.may_be_empty) return Json();
  if (documents.empty()) return bad_input(source, ": is empty; expected YAML");
  if (documents.size() > 1) {
    // The library takes a stray line above a mapping for a document of its own.
    if (documents[0].as_string()) {
      return bad_input(locate(source, documents[0].position()),
                       ": text without a key; a colon and a plain space must follow each key");
    }
    return bad_input(locate(source, documents[1].position()), ": a second document; expected one");
  }
  return std::move(documents[0]);
}

absl::StatusOr<Json> read_yaml(const std::string& path, const YamlOptions& options) {
  WEIR_ASSIGN_OR_RETURN(const std::string text, read_text(path, options.max_bytes));
  return parse_yaml(text, path, options);
}

}  // namespace weir::tool::io
