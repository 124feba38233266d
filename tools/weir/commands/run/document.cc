#include "tools/weir/commands/run/document.h"

#include <utility>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::run {

void add_disturbances(io::Json& context, const io::Json& other) {
  const auto take = [&](const char* flag, std::initializer_list<const char*> details) {
    if (other[flag] != "yes" || context[flag] == "yes") return;
    context.set(flag, "yes");
    for (const char* key : details) context.set(key, other[key]);
  };
  take("weir_busy", {"weir_others_cpu_share"});
  take("weir_distance_changed", {"weir_core_to_core_low_ns", "weir_core_to_core_high_ns"});
}

absl::Status Recording::add_line(std::string_view line) {
  if (!line.starts_with('{')) return absl::OkStatus();
  auto parsed = io::parse_json(line, "weir-bench's output", {.allow_non_finite = true});
  if (!parsed.ok()) return absl::InternalError(parsed.status().message());
  if (const io::Json* const context = parsed->find("context")) {
    context_ = *context;
    const auto number = [this](std::string_view key) {
      return io::parse_count(context_[key].as_string().value_or("")).value_or(0);
    };
    expected_runs_ = number("weir_rounds") * number("weir_rows");
    // It describes the distribution's library, not the code that is measured: see weir_flags.
    std::erase_if(context_.mutable_members(),
                  [](const auto& member) { return member.key == "library_build_type"; });
    context_.set("executable", "weir-bench");
    return absl::OkStatus();
  }
  latest_name_ = results::row_name((*parsed)["name"].as_string().value_or(""));
  add_run(latest_name_, *std::move(parsed));
  ++runs_;
  return absl::OkStatus();
}

void Recording::add_run(const std::string& name, io::Json run) {
  const auto [entry, added] = index_.try_emplace(name, rows_.size());
  if (added) rows_.emplace_back();
  rows_[entry->second].push_back(std::move(run));
}

void Recording::extend(const Recording& later) {
  for (const auto& [name, place] : later.index_) {
    for (const io::Json& run : later.rows_[place]) add_run(name, run);
  }
  add_disturbances(context_, later.context_);
}

io::Json Recording::document() const {
  io::Json benchmarks = io::Json::array();
  for (std::size_t family = 0; family < rows_.size(); ++family) {
    for (std::size_t round = 0; round < rows_[family].size(); ++round) {
      io::Json row = rows_[family][round];
      row.set("family_index", family);
      row.set("repetitions", rows_[family].size());
      row.set("repetition_index", round);
      benchmarks.push_back(std::move(row));
    }
  }
  io::Json whole = io::Json::object({{"context", context_}});
  whole.set("benchmarks", std::move(benchmarks));
  return whole;
}

}  // namespace weir::tool::run
