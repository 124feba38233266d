#include "tools/weir/commands/bisect/repository.h"

#include "tools/weir/base/io/status.h"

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

absl::StatusOr<gate::Program*> Repository::program(const std::string& commit) {
  if (!built_.contains(commit)) {
    WEIR_ASSIGN_OR_RETURN(gate::Checkout checkout, gate::Checkout::create(commit));
    gate::Invocation own = invocation_;
    WEIR_ASSIGN_OR_RETURN(own.program, checkout.build(recipe_, commit.substr(0, 12)));
    built_.emplace(commit,
                   Built{std::move(checkout), own, std::make_unique<gate::ChildProgram>(own)});
  }
  return built_.at(commit).program.get();
}

}  // namespace weir::tool::bisect
