// Measures the search itself, on made-up histories whose culprit is known.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "tools/weir/commands/bisect/search.h"

namespace weir::tool::bisect {

// A line of commits named "0", "1" and so on.
class NumberedCommits : public Commits {
 public:
  // Gives null for a commit that does not build.
  using Maker = std::function<std::unique_ptr<gate::Program>(std::size_t)>;
  explicit NumberedCommits(Maker make) : make_(std::move(make)) {}

  absl::StatusOr<std::vector<std::string>> suspects(const std::string& bad,
                                                    const std::vector<std::string>& good) override;
  std::string fork_point(const std::string& start, const std::string& /*commit*/) override {
    return start;
  }
  absl::StatusOr<std::vector<std::string>> parents(const std::string& commit) override {
    return std::vector{std::to_string(std::stoi(commit) - 1)};
  }
  absl::StatusOr<gate::Project> project(const std::string& commit) override;

 private:
  Maker make_;
  std::map<std::string, std::unique_ptr<gate::Program>> made_;
};

// How the searches ended.
struct Score {
  std::size_t right = 0;
  std::size_t unsure = 0;  // No regression was seen, or a range holds the culprit.
  std::size_t wrong = 0;   // The candidates leave the culprit out.

  void add(const Finding& finding, const std::string& culprit);
  std::size_t trials() const { return right + unsure + wrong; }
  bool meets_goal() const { return wrong == 0 && 20 * right >= 19 * trials(); }
};

// Each trial searches 32 commits of weir-calibration, of which a random one adds 10% of work.
absl::StatusOr<Score> calibrate(const gate::Invocation& invocation, gate::Schedule schedule,
                                std::size_t trials, bool busy_neighbour);

}  // namespace weir::tool::bisect
