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
  absl::StatusOr<gate::Program*> program(const std::string& commit) override;
  void release(const std::string& commit) override { built_.erase(commit); }

  // Of a commit whose program is at hand.
  const gate::Invocation& invocation(const std::string& commit) const {
    return built_.at(commit).invocation;
  }

 private:
  struct Built {
    gate::Checkout checkout;
    gate::Invocation invocation;
    std::unique_ptr<gate::Program> program;
  };

  gate::Recipe recipe_;
  gate::Invocation invocation_;
  std::map<std::string, Built> built_;
};

}  // namespace weir::tool::bisect
