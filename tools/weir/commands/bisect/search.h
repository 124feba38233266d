// Finds the commit that made a benchmark slower. The gate's method first finds the worst regression
// between the two ends. Each commit in between is then run in pairs with the good end, until it is
// clear whether it holds that slowdown.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/weir/regress/pairing/pairs.h"

namespace weir::tool::bisect {

class Commits {
 public:
  Commits() = default;
  Commits(const Commits&) = delete;
  Commits& operator=(const Commits&) = delete;
  virtual ~Commits() = default;

  // `bad` and those of its ancestors that no good commit has. The best to try next comes first.
  virtual absl::StatusOr<std::vector<std::string>> suspects(
      const std::string& bad, const std::vector<std::string>& good) = 0;
  // The latest commit that both have. That is `start`, unless `commit` is on an older branch.
  virtual std::string fork_point(const std::string& start, const std::string& commit) = 0;
  virtual absl::StatusOr<std::vector<std::string>> parents(const std::string& commit) = 0;
  // Valid until it is released. kAborted or kNotFound means that the commit does not build.
  virtual absl::StatusOr<gate::Project> project(const std::string& commit) = 0;
  virtual void release(const std::string& /*commit*/) {}
};

struct Step {
  std::string commit{};
  std::string verdict{};           // "good", "bad" or "skipped".
  std::optional<double> change{};  // Against the good end, or where its branch left that.
  std::size_t pairs = 0;
  std::string note{};
};

struct Finding {
  std::optional<compare::Row> regression{};  // Between the ends. Unset if there is none.
  std::optional<std::string> culprit{};
  std::vector<std::string> candidates{};  // Each commit that may be the culprit.
  // The slowdown lies between these two, whose projects have not been released.
  std::string last_good{};
  std::string first_bad{};
  std::vector<Step> steps{};
  std::string note{};
};

// The program of a commit that stands for `place`, one end of a regression. Null if it has none.
const gate::Member* member_at(const gate::Project& project, const compare::Whereabouts& place,
                              const compare::Row& regression);

// Ctrl-C gives the candidates so far.
absl::StatusOr<Finding> search(Commits& commits, const std::string& good, const std::string& bad,
                               const gate::Schedule& schedule, const compare::Settings& settings,
                               const gate::Surroundings& surroundings = {});

}  // namespace weir::tool::bisect
