#include "tools/weir/commands/run/undecided.h"

#include <vector>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::run {

std::optional<MoreRounds> more_rounds_for(const report::Suite& suite) {
  // The interval of six rounds is their whole range. That of 15 leaves out three on each side.
  constexpr unsigned kRounds = 9;
  // The best peer may turn out to be another one, so the next few run too.
  constexpr std::size_t kPeers = 3;
  std::vector<std::string> cases;
  for (const report::Case* contest : suite.ranked_cases()) {
    const results::Ratio& speedup = *contest->speedup;
    if (!speedup.interval || speedup.won() || speedup.lost()) continue;
    std::vector<std::string> names{suite.subject};
    for (const report::Entry& entry : contest->entries) {
      if (names.size() <= kPeers && entry.is_peer_of(*contest->subject())) {
        names.push_back(entry.contender);
      }
    }
    cases.push_back(io::cat(contest->name, "/(", io::join(names, "|"), ')'));
  }
  if (cases.empty()) return std::nullopt;
  // Of the characters that a name may hold, only the dot means something in a pattern.
  std::string pattern;
  for (const char letter : io::cat("^(", io::join(cases, "|"), ")$")) {
    pattern += letter == '.' ? "[.]" : std::string(1, letter);
  }
  return MoreRounds{pattern, kRounds};
}

}  // namespace weir::tool::run
