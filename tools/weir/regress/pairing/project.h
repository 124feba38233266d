// The benchmark programs of one version of a project.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "tools/weir/regress/pairing/find_programs.h"
#include "tools/weir/regress/pairing/program.h"

namespace weir::tool::gate {

struct Member {
  std::string name{};  // As of ProgramFile.
  Program* program = nullptr;
};

using Project = std::vector<Member>;

// A project of real programs, all started in one way.
class ChildProject {
 public:
  ChildProject(const std::vector<ProgramFile>& files, Invocation invocation);

  const Project& members() const { return members_; }
  // `name` must be a member's.
  const Invocation& invocation_of(const std::string& name) const;

 private:
  std::deque<ChildProgram> programs_;
  Project members_;
};

// What reports and settings call each program of the two sides: its file name or, where one side
// has several of that name, its whole name.
std::vector<std::vector<std::string>> short_names(const Project& base, const Project& candidate);

}  // namespace weir::tool::gate
