#include "tools/weir/commands/bisect/calibrate.h"

#include <algorithm>

#include "bench/stats/random.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/regress/pairing/neighbour.h"

namespace weir::tool::bisect {

absl::StatusOr<std::vector<std::string>> NumberedCommits::suspects(
    const std::string& bad, const std::vector<std::string>& good) {
  const int first = std::stoi(good.back()) + 1;
  const int last = std::stoi(bad);
  std::vector<std::string> commits;
  for (int number = first; number <= last; ++number) commits.push_back(io::cat(number));
  std::stable_sort(commits.begin(), commits.end(), [&](const auto& a, const auto& b) {
    const int middle = (first + last) / 2;
    return std::abs(std::stoi(a) - middle) < std::abs(std::stoi(b) - middle);
  });
  return commits;
}

absl::StatusOr<gate::Project> NumberedCommits::project(const std::string& commit) {
  std::unique_ptr<gate::Program>& made = made_[commit];
  if (!made) made = make_(std::stoul(commit));
  if (!made) return absl::AbortedError("it does not build");
  return gate::Project{{.program = made.get()}};
}

void Score::add(const Finding& finding, const std::string& culprit) {
  const std::vector<std::string>& named = finding.candidates;
  if (finding.culprit == culprit) {
    ++right;
  } else {
    ++(named.empty() || std::count(named.begin(), named.end(), culprit) > 0 ? unsure : wrong);
  }
}

absl::StatusOr<Score> calibrate(const gate::Invocation& invocation, gate::Schedule schedule,
                                std::size_t trials, bool busy_neighbour) {
  constexpr std::size_t kCommits = 32;
  gate::BusyNeighbour neighbour;
  if (busy_neighbour) WEIR_RETURN_IF_ERROR(neighbour.start());
  cli::Progress progress("Trials", trials);
  bench::Random random(schedule.seed, 2);
  schedule.filter = "one_thread";
  Score score;
  for (std::size_t trial = 0; trial < trials; ++trial, ++schedule.seed) {
    const std::size_t culprit = 1 + random.below(kCommits);
    NumberedCommits commits([&](std::size_t number) {
      gate::Invocation own = invocation;
      if (number >= culprit) own.arguments.emplace_back("one_thread=10");
      return std::make_unique<gate::ChildProgram>(own);
    });
    WEIR_ASSIGN_OR_RETURN(const Finding finding,
                          search(commits, "0", io::cat(kCommits), schedule, {}));
    if (io::interrupted()) return absl::CancelledError("interrupted");
    score.add(finding, io::cat(culprit));
    progress.advance(busy_neighbour ? "with a busy neighbour" : "without a neighbour");
  }
  return score;
}

}  // namespace weir::tool::bisect
