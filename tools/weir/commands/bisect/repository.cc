#include "tools/weir/commands/bisect/repository.h"

#include "tools/weir/base/io/status.h"

namespace weir::tool::bisect {

absl::StatusOr<std::vector<std::string>> Repository::suspects(
    const std::string& bad, const std::vector<std::string>& good) {
  std::vector<std::string> words{"rev-list", "--bisect-all", bad, "--not"};
  words.insert(words.end(), good.begin(), good.end());
  words.emplace_back("--");
  WEIR_ASSIGN_OR_RETURN(const std::string lines, gate::git(".", words));
  std::vector<std::string> commits;
  for (const std::string_view line : io::split(lines, '\n')) {
    if (!line.empty()) commits.emplace_back(line.substr(0, line.find(' ')));
  }
  return commits;
}

absl::StatusOr<gate::Program*> Repository::program(const std::string& commit) {
  if (!built_.contains(commit)) {
    WEIR_ASSIGN_OR_RETURN(gate::Checkout checkout, gate::Checkout::create(commit));
    gate::Invocation own = invocation_;
    WEIR_ASSIGN_OR_RETURN(own.program,
                          gate::build_program(recipe_, checkout.folder(), commit.substr(0, 12)));
    built_.emplace(commit,
                   Built{std::move(checkout), own, std::make_unique<gate::ChildProgram>(own)});
  }
  return built_.at(commit).program.get();
}

}  // namespace weir::tool::bisect
