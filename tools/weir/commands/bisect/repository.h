// The commits of the working folder's repository, each built in a temporary checkout.
#pragma once

#include <map>
#include <memory>

#include "tools/weir/commands/bisect/search.h"
#include "tools/weir/regress/builds/checkout.h"

namespace weir::tool::bisect {

class Repository : public Commits {
 public:
  Repository(gate::Recipe recipe, gate::Invocation invocation)
      : recipe_(std::move(recipe)), invocation_(std::move(invocation)) {}

  absl::StatusOr<std::vector<std::string>> suspects(const std::string& bad,
                                                    const std::vector<std::string>& good) override;
  std::string fork_point(const std::string& start, const std::string& commit) override;
  absl::StatusOr<std::vector<std::string>> parents(const std::string& commit) override;
  absl::StatusOr<gate::Project> project(const std::string& commit) override;
  void release(const std::string& commit) override { built_.erase(commit); }

  // Builds both ends, and fails if one of the recipe's patterns gives a program at neither.
  absl::Status check_programs(const std::string& good, const std::string& bad);
  // How to start the program that member_at() chooses, in a commit that has measured `regression`.
  const gate::Invocation& invocation(const std::string& commit, const compare::Whereabouts& place,
                                     const compare::Row& regression) const;

 private:
  struct Built {
    gate::Checkout checkout;
    gate::FoundPrograms found;
    std::unique_ptr<gate::ChildProject> project;
  };

  gate::Recipe recipe_;
  gate::Invocation invocation_;
  std::map<std::string, Built> built_;
};

}  // namespace weir::tool::bisect
