#include "tools/weir/commands/compare/command.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/results/read.h"
#include "tools/weir/formats/results/summary_file.h"
#include "tools/weir/regress/publishing/publish.h"
#include "tools/weir/regress/verdicts/judge.h"

namespace weir::tool::compare {
namespace {

struct CompareFlags {
  std::vector<std::string> both;
  std::vector<std::string> base;
  std::vector<std::string> candidate;
  std::string filter;
  JudgingFlags judging;
  OutputFlags output;
};

// The path itself or, of a folder, its .json files.
absl::StatusOr<std::vector<std::string>> files_at(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (io::to_lower(entry.path().extension().string()) == ".json") files.push_back(entry.path());
  }
  if (error) return io::errno_status(path, error.value());
  std::erase_if(files, results::repeats_its_neighbour);
  std::erase_if(files, is_report);
  if (files.empty()) return io::bad_input(path, ": the folder holds no .json file");
  std::sort(files.begin(), files.end());
  return files;
}

absl::StatusOr<std::vector<results::Results>> read_side(const std::vector<std::string>& paths) {
  std::vector<results::Results> side;
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> files, files_at(path));
    for (const std::string& file : files) {
      std::error_code error;
      if (!seen.insert(std::filesystem::canonical(file, error)).second && !error) {
        return io::bad_input(file, ": given twice for one side, which would count it twice");
      }
      WEIR_ASSIGN_OR_RETURN(side.emplace_back(), results::read_results(file));
    }
  }
  return side;
}

absl::StatusOr<Comparison> compare_files(CompareFlags flags) {
  if (flags.both.size() == 2 && flags.base.empty() && flags.candidate.empty()) {
    flags.base = {flags.both[0]};
    flags.candidate = {flags.both[1]};
  } else if (!flags.both.empty() || flags.base.empty() || flags.candidate.empty()) {
    return io::bad_input(
        "give a base and a candidate: two files, two folders, or --base FILE and "
        "--candidate FILE once for each file");
  }
  cli::NameFilter filter;
  if (!flags.filter.empty()) {
    WEIR_ASSIGN_OR_RETURN(filter, cli::parse_name_filter(flags.filter));
  }
  WEIR_ASSIGN_OR_RETURN(const Settings settings, read_settings(flags.judging.settings));
  WEIR_ASSIGN_OR_RETURN(const auto base, read_side(flags.base));
  WEIR_ASSIGN_OR_RETURN(const auto candidate, read_side(flags.candidate));
  return compare_saved(base, candidate, flags.judging.applied_to(settings), flags.judging.force,
                       filter);
}

absl::StatusOr<cli::Exit> run_compare(const CompareFlags& flags) {
  std::vector<std::string> inputs{flags.judging.settings};
  for (const auto* paths : {&flags.both, &flags.base, &flags.candidate}) {
    for (const std::string& path : *paths) {
      const auto files = files_at(path);
      if (files.ok()) inputs.insert(inputs.end(), files->begin(), files->end());
    }
  }
  WEIR_RETURN_IF_ERROR(flags.output.prepare(inputs));
  return publish(compare_files(flags), flags.output, flags.judging.strict);
}

}  // namespace

cli::Command compare_command() {
  auto flags = std::make_shared<CompareFlags>();
  cli::Command command("compare", "Compare saved Google Benchmark results");
  command.details(
      "A verdict needs repetitions, in one file or as several files a side. Saved results are not "
      "paired, so on a noisy machine prefer weir gate.");
  command.option("FILES", flags->both, "The base, then the candidate: each a file or a folder");
  command.option("--base", flags->base, "A file or folder of the base; may be repeated")
      .value("FILE");
  command.option("--candidate", flags->candidate, "The same for the candidate").value("FILE");
  command.option("--filter", flags->filter, "Only benchmarks that match").value("REGEX");
  flags->judging.add_with_doubts_to(command);
  flags->output.add_to(command);
  command.example("weir compare old.json new.json", "Judge one file against another");
  command.example("weir compare old/ new/ --out reports", "Several files a side, reports for CI");
  command.action([flags] { return run_compare(*flags); });
  return command;
}

}  // namespace weir::tool::compare
