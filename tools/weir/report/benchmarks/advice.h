// Which queue to take for each kind of load.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/weir/report/benchmarks/answer.h"

namespace weir::tool::report {

struct Load {
  std::string name{};
  std::vector<const Case*> cases{};
  results::Contest contest{};  // Over all of those.
};

std::vector<Load> loads_of(const Suite& suite);

// What a person may need of a queue. Only a queue that they can take meets any of these.
struct Need {
  const char* title;
  const char* key;  // In JSON.
  bool (*is_met_by)(const results::Rival&);
};
extern const std::array<Need, 3> kNeeds;

struct Choice {
  const results::Rival* queue = nullptr;  // Null if none meets the need.
  // The others that may be as fast. Of them all, `queue` has the most guarantees.
  std::vector<const results::Rival*> tied_with{};
};

Choice choose(const Load& load, const Need& need);

// These two show nothing if the run has no load.
Listing advice_listing(const Suite& suite, Notation notation);
Chart answer_chart(const Suite& suite);

}  // namespace weir::tool::report
