#include "tools/weir/commands/run/merge.h"

#include <map>
#include <optional>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/run/document.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/formats/results/read.h"

namespace weir::tool::run {
namespace {

absl::Status check_alike(const results::Results& first, const results::Results& other) {
  if (other.context.field("weir_format") != "1") {
    return io::bad_input(other.source, " is not a result of this version of weir run");
  }
  if (const auto difference = results::host_difference(first.context, other.context)) {
    return io::bad_input(first.source, " and ", other.source, " are from different kinds of host (",
                         *difference,
                         "), which are never pooled; weir report draws them side by side");
  }
  for (const char* key : {"weir_suite", "weir_commit", "weir_compiler", "weir_flags",
                          "weir_emulation", "weir_custom"}) {
    if (first.context.field(key) != other.context.field(key)) {
      return io::bad_input(first.source, " and ", other.source, " differ in ", key, ": ",
                           io::quote(first.context.field(key)), " and ",
                           io::quote(other.context.field(key)));
    }
  }
  return absl::OkStatus();
}

// The N of each "I/N" must be the same, and no I may come twice.
class PartLabels {
 public:
  absl::Status add(const results::Results& part) {
    const std::string label(part.context.field("weir_part"));
    if (label.empty()) return absl::OkStatus();
    const std::uint64_t count = io::parse_count(label.substr(label.find('/') + 1)).value_or(0);
    for (const auto& [earlier, source] : sources_) {
      if (earlier != label && count == count_) continue;
      return io::bad_input(source, " (", io::quote(earlier), ") and ", part.source, " (",
                           io::quote(label), ") are not parts of one run");
    }
    count_ = count;
    sources_[label] = part.source;
    return absl::OkStatus();
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  std::map<std::string, std::string> sources_;
  std::uint64_t count_ = 0;
};

}  // namespace

absl::StatusOr<io::Json> merge_parts(const std::vector<std::string>& paths) {
  std::optional<results::Results> first;
  io::Json context = io::Json::object();
  io::Json rows = io::Json::array();
  std::map<std::string, std::string> sources;
  PartLabels parts;
  for (const std::string& path : paths) {
    WEIR_ASSIGN_OR_RETURN(const io::Json file, io::read_json(path, {.allow_non_finite = true}));
    WEIR_ASSIGN_OR_RETURN(const results::Results part, results::results_from_json(file, path));
    if (!first) first = part;
    WEIR_RETURN_IF_ERROR(check_alike(*first, part));
    for (const results::Benchmark& row : part.benchmarks) {
      const auto [earlier, added] = sources.try_emplace(row.name, path);
      if (!added)
        return io::bad_input(io::quote(row.name), " is in both ", earlier->second, " and ", path);
    }
    WEIR_RETURN_IF_ERROR(parts.add(part));
    for (const auto& [key, value] : file["context"].members()) {
      if (key != "weir_part" && context.find(key) == nullptr) context.set(key, value);
    }
    add_disturbances(context, file["context"]);
    for (const io::Json& row : file["benchmarks"].items()) rows.push_back(row);
  }
  context.set("weir_rows", io::cat(sources.size()));
  if (paths.size() < parts.count()) {
    context.set("weir_incomplete",
                io::cat("only ", paths.size(), " of ", parts.count(), " parts were merged"));
  }
  io::Json whole = io::Json::object({{"context", context}});
  whole.set("benchmarks", std::move(rows));
  return whole;
}

}  // namespace weir::tool::run
