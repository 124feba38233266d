#include "tools/weir/commands/sweep/workload_file.h"

#include <algorithm>
#include <filesystem>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/status.h"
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

// As the flag would spell it. A fault is reported here, where the phase's own line is known.
std::string phase_text(const io::Field& phase) {
  std::string text;
  if (phase.json().is_object()) {
    phase.allow_keys({"duration", "rate", "arrivals"});
    text = scalar_text(phase["duration"].required());
    text += io::cat('@', scalar_text(phase["rate"].required()));
    if (phase["arrivals"].present()) text += io::cat('@', scalar_text(phase["arrivals"]));
  } else {
    text = scalar_text(phase);
  }
  if (const auto parsed = parse_phase(text); !parsed.ok()) {
    phase.fail(io::message_of(parsed.status()));
  }
  return text;
}

std::string setting_text(const Setting& setting, const io::Field& field, const std::string& path) {
  if (setting.value_name == "LIST" && field.json().is_array()) {
    std::vector<std::string> items;
    for (const io::Field& item : field.items()) {
      items.push_back(setting.key == "phases" ? phase_text(item) : scalar_text(item));
    }
    if (items.empty()) field.fail("the list is empty");
    return io::join(items, ",");
  }
  std::string text = scalar_text(field);
  const bool is_path = (setting.key == "trace" || setting.key == "spill-dir") && !text.empty();
  return is_path ? (std::filesystem::path(path).parent_path() / text).string() : text;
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
