// The contenders of a case, or of several, and the one way in which the best of them is chosen.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/harness/role.h"
#include "tools/weir/formats/results/ratio.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::results {

// With fewer rounds than this a ratio has no interval, and a row has only been screened.
inline constexpr std::size_t kRoundsForAnInterval = 6;

bench::Guarantees guarantees_of(const Context& context, std::string_view contender);

// Whether `subject` is held to `rival`. It is not held to itself behind another wrapper, one of
// weir's queues is not held to another, and a queue with limits is not held to one without.
bool is_peer_of(const bench::Guarantees& rival, const bench::Guarantees& subject);
bool keeps_one_order(const bench::Guarantees& guarantees);

struct Rival {
  std::string contender{};
  bench::Guarantees guarantees{};
  std::vector<const Benchmark*> rows{};  // One for each case.

  // The fewest that any of its rows has.
  std::size_t rounds() const;
};

// In each round, the geometric mean over the cases of how many times lower the metric of `one` is.
std::vector<Round> rounds_of_lead(const Rival& one, const Rival& other,
                                  std::string_view metric = kRealTime);
inline std::optional<Ratio> lead_over(const Rival& one, const Rival& other) {
  return ratio_of(rounds_of_lead(one, other));
}

// Points into the Results, which must outlive it.
class Contest {
 public:
  using Test = std::function<bool(const Rival&)>;

  // By the name of the case, for rows that are named CASE/CONTENDER.
  static std::map<std::string, Contest> by_case(const Results& results);
  // The contenders that ran every one of those cases.
  static Contest joined(std::span<const Contest* const> cases);

  std::span<const Rival> rivals() const { return rivals_; }
  const Rival* find(std::string_view contender) const;

  // Of those that pass, the one with the lowest metric; null if none has it. Rivals are compared
  // round by round, and one that was only screened is passed over if another was measured in full.
  const Rival* best(const Test& passes, std::string_view metric = kRealTime) const;
  // The best contender of each library, by the same rule, from the best down.
  std::vector<const Rival*> libraries(const Test& passes) const;

 private:
  std::vector<Rival> rivals_;
};

}  // namespace weir::tool::results
