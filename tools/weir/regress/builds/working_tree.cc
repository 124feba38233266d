#include "tools/weir/regress/builds/working_tree.h"

#include <algorithm>
#include <filesystem>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/regress/builds/git.h"

namespace weir::tool::gate {
namespace {

// A program that the change no longer builds may be left from an earlier build, and would pass for
// it. So programs are hidden while this lives, and those that were not built again are put back.
class HiddenPrograms {
 public:
  explicit HiddenPrograms(const std::vector<ProgramFile>& files) {
    for (const ProgramFile& file : files) {
      const std::filesystem::path path = file.path;
      const auto tracked =
          git(path.parent_path(), {"ls-files", "--error-unmatch", "--", path.filename()});
      if (!absl::IsInvalidArgument(tracked.status())) continue;
      std::error_code error;
      std::filesystem::rename(path, hiding_place(path), error);
      if (!error) hidden_.push_back(file);
    }
  }
  HiddenPrograms(const HiddenPrograms&) = delete;
  HiddenPrograms& operator=(const HiddenPrograms&) = delete;

  ~HiddenPrograms() {
    std::error_code ignored;
    for (const ProgramFile& file : hidden_) {
      if (std::filesystem::exists(file.path, ignored)) {
        std::filesystem::remove(hiding_place(file.path), ignored);
      } else {
        std::filesystem::rename(hiding_place(file.path), file.path, ignored);
      }
    }
  }

  void note_those_not_built() const {
    for (const ProgramFile& file : hidden_) {
      if (std::error_code ignored; std::filesystem::exists(file.path, ignored)) continue;
      cli::note(io::cat(file.name, " is left out, because the build did not make it again"));
    }
  }

 private:
  static std::filesystem::path hiding_place(const std::filesystem::path& path) {
    return path.parent_path() / io::cat('.', path.filename().string(), ".before-weir-gate");
  }

  std::vector<ProgramFile> hidden_;
};

// Why the base's command does not do for the change, or nothing.
std::string shortcoming_of(const absl::StatusOr<FoundPrograms>& built, const Recipe& of_base) {
  if (absl::IsAborted(built.status()) || absl::IsNotFound(built.status())) {
    return std::string(io::message_of(built.status()));
  }
  if (!built.ok()) return {};
  const auto lacking = std::ranges::find_first_of(of_base.programs, built->unmatched);
  return lacking == of_base.programs.end() ? "" : "the base's `build` did not make " + *lacking;
}

}  // namespace

std::vector<std::string> programs_of_both(const Recipe& of_base, const Recipe& own) {
  std::vector<std::string> patterns = of_base.programs;
  for (const std::string& pattern : own.programs) {
    if (std::ranges::count(patterns, pattern) == 0) patterns.push_back(pattern);
  }
  return patterns;
}

absl::StatusOr<FoundPrograms> build_working_tree(const Recipe& of_base, const Recipe& own) {
  Recipe recipe{of_base.build, programs_of_both(of_base, own)};
  WEIR_RETURN_IF_ERROR(recipe.check());
  // A lone program stays in place, so that its build need not be one that remakes a deleted file.
  std::error_code ignored;
  const bool lone =
      recipe.programs.size() == 1 && std::filesystem::is_regular_file(recipe.programs[0], ignored);
  const HiddenPrograms earlier(lone ? std::vector<ProgramFile>()
                                    : find_programs(recipe.programs, ".").files);
  auto built = build_programs(recipe, ".", "the candidate");
  const std::string shortcoming = shortcoming_of(built, of_base);
  if (!shortcoming.empty() && !own.build.empty() && own.build != of_base.build) {
    cli::warn(io::cat(shortcoming, "; trying the change's own `build`"));
    recipe.build = own.build;
    built = build_programs(recipe, ".", "the candidate");
  }
  if (built.ok() || absl::IsNotFound(built.status())) earlier.note_those_not_built();
  return built;
}

}  // namespace weir::tool::gate
