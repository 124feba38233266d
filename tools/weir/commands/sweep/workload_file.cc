#include "tools/weir/commands/sweep/workload_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/commands/sweep/setting_values.h"

namespace weir::tool::sweep {
namespace {

constexpr int kWorkloadVersion = 1;

std::string scalar_text(const io::Field& field) {
  const io::Json& value = field.json();
  if (value.is_array() || value.is_object() || value.is_null()) {
    field.fail(value.is_null() ? "has no value"
                               : io::cat("expected one value, not ", io::describe(value)));
    return "";
  }
  if (const auto text = value.as_string()) return std::string(*text);
  return io::write_json(value, io::JsonLayout::kOneLine);
}

// YAML reads 1.000 as the number 1, so its spelling is looked up in the file.
std::string number_as_written(const io::Field& field, const std::string& path) {
  const io::Json& value = field.json();
  const double number = value.as_double().value_or(0);
  std::error_code ignored;
  if (value.is_integer() || number < 1 || number >= 1000) return scalar_text(field);
  const std::string thousands = std::to_string(std::llround(number * 1000));
  std::string grouped = std::string(thousands).insert(thousands.size() - 3, ".");
  if (!std::filesystem::is_regular_file(path, ignored))
    return number == std::floor(number) ? grouped : scalar_text(field);
  const std::string text = io::read_text(path).value_or("");
  const std::vector<std::string_view> lines = io::split(text, '\n');
  const io::Position at = value.position();
  if (at.line == 0 || at.line > lines.size()) return scalar_text(field);
  const std::string_view line = lines[at.line - 1];
  const std::size_t found = line.find(grouped, at.column - 1);
  const bool is_there =
      found != std::string_view::npos && line.find_first_of("0123456789", at.column - 1) == found &&
      line.find_first_of("0123456789eE", found + grouped.size()) != found + grouped.size();
  return is_there ? grouped : scalar_text(field);
}

// As the flag would spell it. A fault is reported here, where the phase's own line is known.
std::string phase_text(const io::Field& phase, const std::string& path) {
  std::string text;
  if (phase.json().is_object()) {
    phase.allow_keys({"duration", "rate", "arrivals"});
    text = scalar_text(phase["duration"].required());
    text += io::cat('@', number_as_written(phase["rate"].required(), path));
    if (phase["arrivals"].present()) text += io::cat('@', scalar_text(phase["arrivals"]));
  } else {
    text = scalar_text(phase);
  }
  if (const auto parsed = parse_phase(text); !parsed.ok()) {
    phase.fail(io::message_of(parsed.status()));
  }
  return text;
}

std::string item_text(const Setting& setting, const io::Field& field, const std::string& path) {
  if (setting.key != "trace" && setting.key != "spill-dir") return number_as_written(field, path);
  const std::string text = scalar_text(field);
  return text.empty() ? text : (std::filesystem::path(path).parent_path() / text).string();
}

std::string setting_text(const Setting& setting, const io::Field& field, const std::string& path) {
  const bool takes_shares = setting.value_name == "SHARES";
  const bool takes_list = takes_shares || setting.value_name == "LIST" || setting.key == "trace";
  std::vector<std::string> items;
  if (takes_shares && field.json().is_object()) {
    for (const io::Field& item : field.members()) {
      if (item.key().find(',') != std::string_view::npos) item.fail("a name cannot hold a comma");
      items.push_back(io::cat(item.key(), '=', number_as_written(item, path)));
    }
  } else if (takes_list && field.json().is_array()) {
    for (const io::Field& item : field.items()) {
      items.push_back(setting.key == "phases" ? phase_text(item, path)
                                              : item_text(setting, item, path));
    }
  } else {
    std::string text = item_text(setting, field, path);
    const bool may_be_decimal = std::ranges::count(text, ',') == 1 &&
                                text.find_first_not_of("0123456789,") == std::string::npos;
    if (setting.key == "load" && may_be_decimal) {
      field.fail(io::cat(io::quote(text),
                         " is ambiguous, as \",\" may mark decimals; write a decimal",
                         " point for one load, or [", text, "] for two"));
    }
    return text;
  }
  if (items.empty()) field.fail("the list is empty");
  return io::join(items, std::string(1, setting.key == "trace" ? kPathSeparator : ','));
}

}  // namespace

absl::Status apply_workload(const io::Json& document, const std::string& path, Draft& draft) {
  if (!document.is_object()) {
    return io::bad_input(io::locate(path, document.position()),
                         ": expected a workload's settings, as in \"max-count: 1000\", not ",
                         io::describe(document));
  }
  io::Reader reader(document, path);
  const io::Field root = reader.root();
  root["version"].version(kWorkloadVersion);
  std::vector<std::string_view> keys{"version", "name", "description"};
  std::vector<const Setting*> given;
  for (const SettingGroup& group : setting_groups()) {
    for (const Setting& setting : group.settings) {
      keys.push_back(setting.key);
      if (document.find(setting.key) != nullptr) given.push_back(&setting);
    }
  }
  root.allow_keys(keys);

  draft.experiment.name = root["name"].present() ? scalar_text(root["name"])
                                                 : std::filesystem::path(path).stem().string();
  if (root["description"].present()) {
    draft.experiment.description = io::trim(scalar_text(root["description"]));
  }
  std::vector<Assignment> assignments;
  for (const Setting* setting : given) {
    const io::Field field = root[setting->key];
    assignments.push_back({setting, setting_text(*setting, field, path),
                           io::cat(io::locate(path, field.json().position()), ": ", setting->key)});
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  return apply_settings(assignments, draft);
}

const std::vector<ShippedWorkload>& shipped_workloads() {
  static const std::vector<ShippedWorkload> workloads{
#include "shipped_workloads.inc"
  };
  return workloads;
}

absl::StatusOr<std::string_view> shipped_workload(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ShippedWorkload& workload : shipped_workloads()) {
    if (workload.name == name) return workload.text;
    names.push_back(workload.name);
  }
  return io::bad_input("no file or shipped workload is called ", io::quote(name), "; ",
                       io::suggest(name, names));
}

}  // namespace weir::tool::sweep
