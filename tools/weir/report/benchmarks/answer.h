// What a run of weir's benchmarks comes to, for the terminal and for the top of the report alike.
#pragma once

#include <string>
#include <vector>

#include "tools/weir/formats/results/ratio.h"
#include "tools/weir/report/benchmarks/suite.h"
#include "tools/weir/report/page/document.h"

namespace weir::tool::report {

// The ratio and then its interval, coloured if that leaves out parity.
cli::Cell ratio_cell(const results::Ratio& measured, Notation notation);

// What a reader must know before any figure.
std::vector<Highlight> cautions(const Suite& suite);

// A queue that is this many times slower in a short trial will not win a long one.
inline constexpr double kHopeless = 1.3;

// A contender that gets a sentence, and the peers that it is held to.
struct Headline {
  std::string contender{};
  std::string name{};  // In words.
  bool only_one_order = false;

  // Nothing passes, and nothing is best, where the contender itself did not run.
  results::Contest::Test peers_in(const results::Contest& contest) const;
  const results::Rival* best_peer_in(const results::Contest& contest) const {
    return contest.best(peers_in(contest));
  }
};

// The subject against every peer. Where that is weir and its lanes ran too, they come first, and
// Queue is held to the peers that keep one order.
std::vector<Headline> headlines_of(const Suite& suite);

struct Duel {
  const Case* source = nullptr;
  const results::Rival* own = nullptr;
  const results::Rival* peer = nullptr;  // The best.
  results::Ratio lead{};
};

// One for each case that has both, the worst first.
std::vector<Duel> duels_of(const Suite& suite, const Headline& headline);
// Those that sum up the run. The features meet no fast peer and would flatter it, so they count
// only where nothing else ran.
std::vector<Duel> overall_duels(const Suite& suite, const Headline& headline);
// Their geometric mean.
std::optional<results::Ratio> overall_ratio(const std::vector<Duel>& duels);
// That in a sentence for each headline, with the losses.
std::vector<Highlight> overall_findings(const Suite& suite, Notation notation);

// It has no rows if the run lacks the cases for them.
Listing push_cost_listing(const Suite& suite, Notation notation);

}  // namespace weir::tool::report
