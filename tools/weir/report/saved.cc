#include "tools/weir/report/saved.h"

#include <algorithm>
#include <utility>

#include "tools/weir/base/cli/name_filter.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/results/read.h"
#include "tools/weir/formats/sweep/result_json.h"
#include "tools/weir/regress/history/analyse.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kMostFiles = 64;

std::string path_ending(const std::filesystem::path& path, std::size_t parts) {
  std::filesystem::path ending;
  auto part = path.end();
  for (; parts > 0 && part != path.begin(); --parts) --part;
  for (; part != path.end(); ++part) ending /= *part;
  return ending.string();
}

std::string short_name(const std::filesystem::path& path,
                       const std::vector<std::filesystem::path>& all) {
  for (std::size_t parts = 1;; ++parts) {
    std::string name = path_ending(path, parts);
    const bool shared = std::any_of(all.begin(), all.end(), [&](const auto& other) {
      return other != path && path_ending(other, parts) == name;
    });
    if (!shared || name == path_ending(path, parts + 1)) return name;
  }
}

absl::Status read_one(const std::string& path, std::string name, Saved& saved) {
  WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(path));
  if (history::looks_like_history(text)) {
    WEIR_ASSIGN_OR_RETURN(saved.histories.emplace_back(), history::load_trends(path));
    saved.histories.back().source = std::move(name);
    return absl::OkStatus();
  }
  const absl::StatusOr<io::Json> document =
      io::parse_json(text, path, {.allow_non_finite = true, .allow_duplicate_keys = true});
  if (document.ok() && sweep::is_result(*document)) {
    WEIR_ASSIGN_OR_RETURN(sweep::Result result, sweep::read_result(*document, path));
    saved.sweeps.push_back({std::move(name), std::move(result)});
    return absl::OkStatus();
  }
  // parse_results mends what some versions of the library write, and explains the rest.
  WEIR_ASSIGN_OR_RETURN(results::Results results, document.ok()
                                                      ? results::results_from_json(*document, path)
                                                      : results::parse_results(text, path));
  results.source = std::move(name);
  saved.benchmarks.push_back(
      {std::move(results), document.ok() ? (*document)["weir_summary"] : io::Json()});
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Saved> read_saved(const std::vector<std::filesystem::path>& paths) {
  if (paths.empty() || paths.size() > kMostFiles) {
    return io::bad_input("a report draws from 1 to ", kMostFiles, " files, not ", paths.size());
  }
  Saved saved;
  for (const std::filesystem::path& path : paths) {
    WEIR_RETURN_IF_ERROR(read_one(path, short_name(path, paths), saved));
  }
  return saved;
}

absl::Status apply_filter(const std::string& pattern, Saved& saved) {
  WEIR_ASSIGN_OR_RETURN(const cli::NameFilter chooses, cli::parse_name_filter(pattern));
  bool any = false;
  const auto misses = [&](std::string_view name) {
    const bool found = chooses({std::string(name)});
    any = any || found;
    return !found;
  };
  for (SavedResults& file : saved.benchmarks) {
    std::erase_if(file.results.benchmarks, [&](const results::Benchmark& benchmark) {
      return misses(filtered_name(file.results, benchmark.name));
    });
  }
  for (history::Trends& file : saved.histories) {
    std::erase_if(file.trends, [&](const history::Trend& trend) { return misses(trend.name); });
  }
  if (!any) return io::bad_input("--filter ", io::quote(pattern), " matches no benchmark");
  return absl::OkStatus();
}

}  // namespace weir::tool::report
