#include "tools/weir/regress/pairing/find_programs.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::gate {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(const fs::path& path) {
  return path.native().find_first_of("*?[") != std::string::npos;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// A file may have a bracket in its own name.
bool names_one_file(const fs::path& pattern, const fs::path& folder) {
  std::error_code ignored;
  return !is_folder(folder / pattern) &&
         (!has_wildcard(pattern) || fs::exists(folder / pattern, ignored));
}

bool is_shared_library(const fs::path& path) {
  const std::string name = path.filename();
  return name.ends_with(".so") || name.find(".so.") != std::string::npos;
}

// Adds what the parts from `part` on match below `reached`. glob() knows no "**", and would read
// the name of `folder` as a pattern too.
void expand(const fs::path& folder, const fs::path& reached, fs::path::iterator part,
            const fs::path::iterator& end, std::set<fs::path>& matches) {
  if (part == end) {
    if (!is_shared_library(reached)) matches.insert(reached.lexically_normal());
    return;
  }
  const fs::path& wanted = *part;
  const fs::path::iterator next = std::next(part);
  std::error_code ignored;
  if (!has_wildcard(wanted) || fs::exists(folder / reached / wanted, ignored)) {
    return expand(folder, reached / wanted, next, end, matches);
  }
  const bool any_depth = wanted == "**";
  if (any_depth) expand(folder, reached, next, end, matches);
  for (const auto& entry : fs::directory_iterator(folder / reached, ignored)) {
    const fs::path name = entry.path().filename();
    if (::fnmatch(wanted.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    if (!any_depth || next == end) expand(folder, reached / name, next, end, matches);
    if (any_depth && entry.is_directory(ignored) && !entry.is_symlink(ignored)) {
      expand(folder, reached / name, part, end, matches);
    }
  }
}

std::set<fs::path> paths_matching(fs::path pattern, const fs::path& folder) {
  if (names_one_file(pattern, folder)) return {pattern};
  if (is_folder(folder / pattern) || !pattern.has_filename()) pattern /= "*";
  std::set<fs::path> matches;
  expand(folder, {}, pattern.begin(), pattern.end(), matches);
  return matches;
}

// The folder that holds all that the pattern can match.
fs::path fixed_folder(const std::string& pattern) {
  std::error_code ignored;
  fs::path folder = pattern;
  while (!folder.empty() && !is_folder(folder)) folder = folder.parent_path();
  return fs::absolute(folder / ".", ignored).lexically_normal();
}

fs::path common_folder(const fs::path& one, const fs::path& other) {
  fs::path common;
  const auto end = std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first;
  for (auto part = one.begin(); part != end; ++part) common /= *part;
  return common;
}

}  // namespace

FoundPrograms find_programs(const std::vector<std::string>& patterns, const std::string& folder) {
  FoundPrograms found;
  std::map<std::string, std::string> paths;  // By name.
  for (const std::string& pattern : patterns) {
    bool any = false;
    for (const fs::path& match : paths_matching(pattern, folder)) {
      std::error_code ignored;
      const auto path = io::find_program(fs::absolute(folder / match, ignored).string());
      if (path) paths.emplace(match.lexically_normal(), *path);
      any = any || path;
    }
    if (!any) found.unmatched.push_back(pattern);
  }
  for (const auto& [name, path] : paths) found.files.push_back({name, path});
  return found;
}

absl::Status explain_unmatched(const std::string& pattern, const std::string& folder) {
  const fs::path path = folder / fs::path(pattern);
  if (is_folder(path)) return io::bad_input(pattern, ": the folder holds no program");
  if (!names_one_file(pattern, folder)) return io::bad_input(pattern, ": it matches no program");
  if (std::error_code ignored; !fs::exists(path, ignored)) {
    return io::bad_input(pattern, ": no such program");
  }
  return io::bad_input(pattern, ": not an executable file",
                       pattern.ends_with(".json") ? "; weir compare judges saved results" : "");
}

absl::StatusOr<std::vector<ProgramFile>> locate_programs(const std::vector<std::string>& patterns) {
  std::vector<std::string> resolved;
  std::optional<fs::path> root;
  for (std::string pattern : patterns) {
    if (names_one_file(pattern, ".")) {
      WEIR_ASSIGN_OR_RETURN(pattern, locate_program(pattern));
    }
    root = root ? common_folder(*root, fixed_folder(pattern)) : fixed_folder(pattern);
    resolved.push_back(pattern);
  }
  const FoundPrograms found = find_programs(resolved, ".");
  if (!found.unmatched.empty()) return explain_unmatched(found.unmatched.front(), ".");
  std::map<std::string, std::string> paths;
  for (const ProgramFile& file : found.files) {
    paths.emplace(fs::path(file.path).lexically_normal().lexically_relative(*root), file.path);
  }
  std::vector<ProgramFile> files;
  files.reserve(paths.size());
  for (const auto& [name, path] : paths) files.push_back({name, path});
  return files;
}

absl::StatusOr<std::string> locate_program(const std::string& name) {
  std::error_code ignored;
  const bool here = fs::exists(name, ignored);
  if (is_folder(name)) return io::bad_input(name, ": a folder, where one program is needed");
  if (auto found = io::find_program(here ? fs::absolute(name, ignored).string() : name)) {
    return *std::move(found);
  }
  return explain_unmatched(name, ".");
}

}  // namespace weir::tool::gate
