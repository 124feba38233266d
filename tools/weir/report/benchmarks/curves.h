// The curves that people publish: scaling, latency against load, more threads than CPUs, and a
// consumer that sleeps. Each queue is shown behind whichever of its wrappers did best at that
// point.
#pragma once

#include <span>
#include <vector>

#include "tools/weir/report/benchmarks/answer.h"

namespace weir::tool::report {

std::vector<Listing> curve_listings(const Suite& suite, Notation notation);
std::vector<Chart> curve_charts(std::span<const Suite> suites);

// The subject, weir's lanes, and the rivals that people most often weigh them against.
std::vector<const results::Rival*> named_in_findings(const Suite& suite, const Case& source);

// A sentence for each curve.
std::vector<Highlight> curve_findings(const Suite& suite, Notation notation);

}  // namespace weir::tool::report
