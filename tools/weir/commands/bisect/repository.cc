#include "tools/weir/commands/bisect/repository.h"

#include "tools/weir/base/io/status.h"
#include "tools/weir/regress/builds/git.h"

namespace weir::tool::bisect {
namespace {

std::vector<std::string> hashes_in(std::string_view lines) {
  std::vector<std::string> commits;
  for (const std::string_view line : io::split(lines, '\n')) {
    if (!line.empty()) commits.emplace_back(line.substr(0, line.find(' ')));
  }
  return commits;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Repository::suspects(
    const std::string& bad, const std::vector<std::string>& good) {
  std::vector<std::string> words{"rev-list", "--bisect-all", bad, "--not"};
  words.insert(words.end(), good.begin(), good.end());
  words.emplace_back("--");
  WEIR_ASSIGN_OR_RETURN(const std::string lines, gate::git(".", words));
  return hashes_in(lines);
}

std::string Repository::fork_point(const std::string& start, const std::string& commit) {
  // Histories that were merged without a common ancestor have none.
  return gate::git(".", {"merge-base", start, commit}).value_or(start);
}

absl::StatusOr<std::vector<std::string>> Repository::parents(const std::string& commit) {
  WEIR_ASSIGN_OR_RETURN(const std::string lines, gate::git(".", {"rev-parse", commit + "^@"}));
  return hashes_in(lines);
}

absl::StatusOr<gate::Project> Repository::project(const std::string& commit) {
  if (!built_.contains(commit)) {
    WEIR_ASSIGN_OR_RETURN(gate::Checkout checkout, gate::Checkout::create(commit));
    WEIR_ASSIGN_OR_RETURN(const gate::FoundPrograms found,
                          checkout.build(recipe_, commit.substr(0, 12)));
    built_.emplace(commit, Built{std::move(checkout), found,
                                 std::make_unique<gate::ChildProject>(found.files, invocation_)});
  }
  return built_.at(commit).project->members();
}

absl::Status Repository::check_programs(const std::string& good, const std::string& bad) {
  WEIR_RETURN_IF_ERROR(project(good).status());
  WEIR_RETURN_IF_ERROR(project(bad).status());
  const auto lacking = gate::never_built(built_.at(good).found, built_.at(bad).found);
  return lacking.empty() ? absl::OkStatus() : gate::never_built_error(lacking.front());
}

const gate::Invocation& Repository::invocation(const std::string& commit,
                                               const compare::Whereabouts& place,
                                               const compare::Row& regression) const {
  const gate::ChildProject& own = *built_.at(commit).project;
  return own.invocation_of(member_at(own.members(), place, regression)->name);
}

}  // namespace weir::tool::bisect
