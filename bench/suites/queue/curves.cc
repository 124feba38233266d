#include "bench/suites/queue/curves.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"

namespace weir::bench {

Case paced_case(Traffic traffic, std::uint64_t rate) {
  traffic.pattern = rate > 0 ? Pattern::kPaced : Pattern::kHighestRate;
  traffic.rate = rate;
  if (rate == 0) return {case_name("highest-rate", traffic), traffic};
  return {
      absl::StrCat(case_name(traffic.setup.sleeps ? "sleep" : "paced", traffic), "/rate:", rate),
      traffic};
}

std::vector<std::uint64_t> usual_rates() {
  return {100'000, 1'000'000, 3'000'000, 10'000'000, 30'000'000, 0};
}

std::vector<Case> curve_cases(const Topology& topology) {
  std::vector<Case> all;
  const Setup usual;
  Traffic two_threads{.setup = usual, .consumers = 1, .placement = topology.place(2)};
  for (const std::uint64_t rate : usual_rates()) {
    all.emplace_back(paced_case(two_threads, rate)).suites = kLatency;
  }
  two_threads.setup.sleeps = true;
  for (const std::uint64_t rate : {500U, 5'000U, 50'000U}) {
    all.emplace_back(paced_case(two_threads, rate)).suites =
        kSleeping | (rate == 5'000 ? kQuick : 0);
  }
  const std::size_t cpus = topology.cpus().size();
  const std::size_t most = std::min<std::size_t>(4 * cpus, 512);
  for (const std::size_t threads : std::set{std::min(cpus, most), std::min(2 * cpus, most), most}) {
    const Traffic traffic{.pattern = Pattern::kCrowded,
                          .setup = usual,
                          .producers = threads,
                          .placement = topology.place(threads),
                          .work_ns = 200};
    all.push_back(
        {case_name("crowded", traffic), traffic, kOversubscribed | (threads == most ? kQuick : 0)});
  }
  return all;
}

}  // namespace weir::bench
