#include "tools/weir/regress/pairing/project.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace weir::tool::gate {

ChildProject::ChildProject(const std::vector<ProgramFile>& files, Invocation invocation) {
  for (const ProgramFile& file : files) {
    invocation.program = file.path;
    members_.push_back({file.name, &programs_.emplace_back(invocation)});
  }
}

const Invocation& ChildProject::invocation_of(const std::string& name) const {
  const auto member = std::ranges::find(members_, name, &Member::name);
  return programs_.at(static_cast<std::size_t>(member - members_.begin())).invocation();
}

std::vector<std::vector<std::string>> short_names(const Project& base, const Project& candidate) {
  const auto file_name = [](const Member& member) {
    return std::filesystem::path(member.name).filename().string();
  };
  std::set<std::string> shared;
  for (const Project* side : {&base, &candidate}) {
    std::set<std::string> seen;
    for (const Member& member : *side) {
      if (!seen.insert(file_name(member)).second) shared.insert(file_name(member));
    }
  }
  std::vector<std::vector<std::string>> names;
  for (const Project* side : {&base, &candidate}) {
    names.emplace_back();
    for (const Member& member : *side) {
      names.back().push_back(shared.contains(file_name(member)) ? member.name : file_name(member));
    }
  }
  return names;
}

}  // namespace weir::tool::gate
