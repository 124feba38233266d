// What a run of weir's benchmarks comes to, for the terminal and for the top of the report alike.
#pragma once

#include <string>
#include <vector>

#include "tools/weir/formats/results/ratio.h"
#include "tools/weir/report/benchmarks/suite.h"
#include "tools/weir/report/page/document.h"

namespace weir::tool::report {

// A page has signs such as µ and ×. A terminal gets ASCII.
struct Notation {
  bool ascii = false;

  std::string time(double nanoseconds) const;
  std::string ratio(double value) const;
  // The ratio and then its interval, coloured if that leaves out parity.
  cli::Cell ratio_cell(const results::Ratio& measured) const;
};

// What a reader must know before any figure.
std::vector<Highlight> cautions(const Suite& suite);

// The subject's speed over the best peer's, as a geometric mean over the cases that have both.
std::optional<results::Ratio> overall_ratio(const Suite& suite);
// That in a sentence, with the losses. Empty if no case has both.
std::string overall_sentence(const Suite& suite, Notation notation);

// The fastest queue for one kind of load, among those that keep some guarantees.
struct Choice {
  std::string contender{};  // empty if none does
  bool clear = false;       // whether the interval sets it apart from the next queue
};

struct Advice {
  std::string load{};
  Choice one_order{};
  Choice any_order{};
  Choice no_byte_limit{};
  std::optional<results::Ratio> speedup{};  // of the subject over the best peer for this load
};

std::vector<Advice> advise(const Suite& suite);

// These have no rows if the run lacks the cases for them.
Listing advice_listing(const Suite& suite, Notation notation);
Listing push_cost_listing(const Suite& suite, Notation notation);

}  // namespace weir::tool::report
