#include "tools/weir/brokers/azure/template.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/brokers/azure/template_functions.h"

namespace weir::tool::azure {
namespace {

using io::Json;

// A few variables that double each other could ask for any amount, so all scopes share these.
struct Allowance {
  std::int64_t bytes = std::int64_t{64} << 20;
  int depth = 100;
};

std::int64_t weight_of(const Json& value) {
  std::int64_t bytes = std::int64_t{sizeof value} + std::ssize(value.as_string().value_or(""));
  for (const Json& item : value.items()) bytes += weight_of(item);
  for (const auto& [key, member] : value.members()) bytes += std::ssize(key) + weight_of(member);
  return bytes;
}

// So that a fault in an expression's value is reported where the expression is.
void place_at(io::Position position, Json& value) {
  value.set_position(position);
  if (value.is_array()) {
    for (Json& item : value.mutable_items()) place_at(position, item);
  } else if (value.is_object()) {
    for (Json::Member& member : value.mutable_members()) place_at(position, member.value);
  }
}

bool take(std::string_view& text, char wanted) {
  text = io::trim(text);
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view take_word(std::string_view& text) {
  text = io::trim(text);
  const auto end = std::find_if(text.begin(), text.end(), [](unsigned char byte) {
    return std::isalnum(byte) == 0 && byte != '_' && byte != '-' && byte != '$';
  });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

// After the opening quote. Two quotes stand for one.
std::optional<Json> take_quoted(std::string_view& text) {
  std::string value;
  for (std::size_t end = text.find('\''); end != text.npos; end = text.find('\'')) {
    value += text.substr(0, end);
    text.remove_prefix(end + 1);
    if (!text.starts_with('\'')) return value;
    value += '\'';
    text.remove_prefix(1);
  }
  return std::nullopt;
}

// From {"name": {"value": 1}} to {"name": 1}.
Json values_of(const Json& parameters) {
  Json::Object values;
  for (const auto& [name, entry] : parameters.members()) {
    const Json* const value = why_unsettled(entry) ? &entry : entry.find("value");
    values.push_back({name, value != nullptr
                                ? *value
                                : unsettled(io::cat("needs the parameter ", io::quote(name),
                                                    ", which is not given as a value"))});
  }
  return values;
}

// The parameters and variables of one template. Each is worked out when it is first needed.
class Scope {
 public:
  Scope(const Json& document, const Json& given, Allowance& allowance) : allowance_(allowance) {
    for (const auto& [name, declaration] : document["parameters"].members()) {
      Named& parameter = parameters_[io::to_lower(name)];
      parameter.source = declaration.find("defaultValue");
      if (parameter.source != nullptr) continue;
      parameter.value = declaration["nullable"] == true
                            ? Json()
                            : unsettled(io::cat("needs the parameter ", io::quote(name),
                                                ", which has no default; give weir explain a "
                                                "file that sets it with --parameters"));
    }
    for (const auto& [name, value] : given.members()) {
      if (!value.is_null()) parameters_[io::to_lower(name)].value = value;
    }
    for (const auto& [name, source] : document["variables"].members()) {
      variables_[io::to_lower(name)].source = &source;
    }
  }

  Json resolve_resources(const Json& document) {
    if (document.find("resources") == nullptr) return resolve(document);
    const std::string_view language = document["languageVersion"].as_string().value_or("");
    const bool around = std::exchange(nests_inward_, language.starts_with("2."));
    Json resolved = Json::object();
    resolved.set("resources", resolve(document["resources"]));
    nests_inward_ = around;
    return resolved;
  }

 private:
  struct Named {
    const Json* source = nullptr;
    std::optional<Json> value{};
  };

  Json resolve(const Json& value) {
    Json resolved;
    const std::string_view text = value.as_string().value_or("");
    --allowance_.depth;
    if (value.is_array()) {
      Json::Array& items = resolved.mutable_items();
      items.reserve(value.items().size());
      for (const Json& item : value.items()) items.push_back(resolve(item));
    } else if (value["template"].find("resources") != nullptr) {
      resolved = resolve_deployment(value);
    } else if (value.is_object()) {
      Json::Object& members = resolved.mutable_members();
      for (const auto& [key, member] : value.members()) members.push_back({key, resolve(member)});
    } else if (!text.starts_with('[') || !text.ends_with(']')) {
      resolved = value;
    } else if (text.starts_with("[[")) {
      resolved = text.substr(1);
    } else {
      resolved = evaluate(text.substr(1, text.size() - 2));
      place_at(value.position(), resolved);
    }
    ++allowance_.depth;
    resolved.set_position(value.position());
    return resolved;
  }

  // A template within a template, which is what a Bicep module becomes.
  Json resolve_deployment(const Json& properties) {
    const Json& inner = properties["template"];
    const Json options = resolve(properties["expressionEvaluationOptions"]);
    const std::string scope = io::to_lower(options["scope"].as_string().value_or(""));
    Json resolved = Json::object();
    if (scope == "inner" || nests_inward_) {
      Scope own(inner, values_of(resolve(properties["parameters"])), allowance_);
      own.is_refused_ = is_refused_ || scope == "outer";
      resolved.set("template", own.resolve_resources(inner));
    } else {
      resolved.set("template", resolve_resources(inner));
    }
    return resolved;
  }

  Json evaluate(std::string_view text) {
    if (is_refused_) {
      return unsettled(
          "is in a nested template with the scope outer, which languageVersion 2.0 does not allow");
    }
    std::optional<Json> value = take_expression(text);
    if (allowance_.bytes < 0) return unsettled("expands too far");
    if (value && io::trim(text).empty()) return *std::move(value);
    return unsettled("is not well formed, or is nested too deeply");
  }

  // These return nothing for bad syntax, or when the allowance has run out.
  std::optional<Json> take_expression(std::string_view& text) {
    if (allowance_.depth <= 0 || allowance_.bytes < 0) return std::nullopt;
    --allowance_.depth;
    std::optional<Json> value = take(text, '\'') ? take_quoted(text) : take_number_or_call(text);
    while (value) {
      allowance_.bytes -= weight_of(*value);
      std::optional<Json> key;
      if (take(text, '.')) {
        key = take_word(text);
      } else if (take(text, '[')) {
        key = take_expression(text);
        if (!take(text, ']')) key.reset();
      } else {
        break;
      }
      value = key && allowance_.bytes >= 0 ? std::optional(select(*value, *key)) : std::nullopt;
    }
    ++allowance_.depth;
    return value;
  }

  std::optional<Json> take_number_or_call(std::string_view& text) {
    const std::string_view word = take_word(text);
    if (!take(text, '(')) {
      absl::StatusOr<Json> literal = io::parse_json(word, "");
      return literal.ok() ? std::optional(*std::move(literal)) : std::nullopt;
    }
    Json::Array arguments;
    while (!take(text, ')')) {
      if (!arguments.empty() && !take(text, ',')) return std::nullopt;
      std::optional<Json> argument = take_expression(text);
      if (!argument) return std::nullopt;
      arguments.push_back(*std::move(argument));
    }
    const std::string name = io::to_lower(word);
    if (name == "parameters" && arguments.size() == 1) {
      return look_up("parameter", parameters_, arguments[0]);
    }
    if (name == "variables" && arguments.size() == 1) {
      return look_up("variable", variables_, arguments[0]);
    }
    return call_function(word, arguments);
  }

  static Json select(const Json& container, const Json& key) {
    if (why_unsettled(container)) return container;
    if (why_unsettled(key)) return key;
    if (const Json* element = element_of(container, key)) return *element;
    return unsettled(io::cat("needs the member ", io::describe(key), ", which is missing"));
  }

  Json look_up(std::string_view kind, std::map<std::string, Named>& all, const Json& name) {
    if (why_unsettled(name)) return name;
    const std::string needs = io::cat("needs the ", kind, ' ', io::describe(name));
    const auto found = all.find(io::to_lower(name.as_string().value_or("")));
    if (found == all.end()) return unsettled(needs + ", which its template does not declare");
    Named& named = found->second;
    if (!named.value) {
      named.value = unsettled(needs + ", which depends on itself");
      named.value = resolve(*named.source);
    }
    return *named.value;
  }

  Allowance& allowance_;
  bool nests_inward_ = false;  // From language version 2.0, a nested template has its own scope.
  bool is_refused_ = false;
  std::map<std::string, Named> parameters_;
  std::map<std::string, Named> variables_;
};

}  // namespace

absl::StatusOr<Json> read_parameters(const brokers::Document& file) {
  io::Reader reader(file.json, file.path);
  const io::Field parameters =
      file.json.find("parameters") != nullptr ? reader.root()["parameters"] : reader.root();
  for (const io::Field& entry : parameters.members()) {
    if (entry.json().find("value") == nullptr && entry.json().find("reference") == nullptr) {
      entry.fail(R"(a parameter is given as {"value": ...})");
    }
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  return values_of(parameters.json());
}

absl::Status check_declared(const Json& parameters, const brokers::Document& file) {
  std::set<std::string> declared;
  std::vector<std::string_view> names;
  for (const Json::Member& each : file.json["parameters"].members()) {
    declared.insert(io::to_lower(each.key));
    names.push_back(each.key);
  }
  for (const Json::Member& each : parameters.members()) {
    if (declared.contains(io::to_lower(each.key))) continue;
    return io::bad_input("--parameters: ", file.path, " declares no parameter ",
                         io::quote(each.key),
                         io::closest(each.key, names) ? "; " + io::suggest(each.key, names) : "");
  }
  return absl::OkStatus();
}

Json resolve_template(const Json& document, const Json& parameters) {
  Allowance allowance;
  return Scope(document, parameters, allowance).resolve_resources(document);
}

}  // namespace weir::tool::azure
