// From what a user writes to the programs that it means. A pattern is a file, a folder or a glob,
// in which "**" stands for any depth of folders. Of a folder's files and a glob's matches, only the
// executable ones count, without hidden files and shared libraries.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace weir::tool::gate {

struct ProgramFile {
  std::string name{};  // A relative path, which is the same in every version of the project.
  std::string path{};
};

struct FoundPrograms {
  std::vector<ProgramFile> files{};      // By name, each once.
  std::vector<std::string> unmatched{};  // The patterns that gave none.
};

// The patterns and the names are relative to `folder`.
FoundPrograms find_programs(const std::vector<std::string>& patterns, const std::string& folder);

// Why a pattern gave no program, as bad input.
absl::Status explain_unmatched(const std::string& pattern, const std::string& folder);

// One side of a comparison, of which each pattern must give a program. The names are relative to
// the folder that the patterns have in common.
absl::StatusOr<std::vector<ProgramFile>> locate_programs(const std::vector<std::string>& patterns);

// One program's path. A bare name is looked for in the working folder first, and then in $PATH.
absl::StatusOr<std::string> locate_program(const std::string& name);

}  // namespace weir::tool::gate
