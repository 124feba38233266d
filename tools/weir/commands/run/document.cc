#include "tools/weir/commands/run/document.h"

#include <utility>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::run {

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
  const auto [entry, added] = index_.try_emplace(latest_name_, rows_.size());
  if (added) rows_.emplace_back();
  rows_[entry->second].push_back(*std::move(parsed));
  ++runs_;
  return absl::OkStatus();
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
