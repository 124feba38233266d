#include "tools/weir/commands/sweep/limit_search.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::sweep {
namespace {

using Test = std::function<bool(const Outcome&)>;

bool fresh_enough(const Outcome& run, const Goals& goals) {
  return !goals.age_p99 || (!run.delivers_nothing && run.age_p99 <= *goals.age_p99);
}

bool small_enough(const Outcome& run, const Goals& goals) {
  return !goals.memory_bytes || run.memory_bytes <= *goals.memory_bytes;
}

// It stops at the first sample that fails the test, if there is one.
absl::StatusOr<Attempt> attempt(const Search& search, const bench::EngineSetup& setup,
                                const Test& passes = {}) {
  Attempt tried{setup};
  for (const std::size_t index : search.deciding) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          search.samples.play(index, setup, search.strategy));
    tried.worst.worsen(outcome);
    if (passes && !passes(tried.worst)) break;
  }
  return tried;
}

// Sizes are tried in three digits, so that where a search ends does not depend on where it began.
std::uint64_t round_step(std::uint64_t bytes) {
  std::uint64_t step = 1;
  while (bytes / step >= 1000) step *= 10;
  return step;
}

// Bisects between `passing`, which passes the test, and `failing`, a value that is taken to fail.
// Either may be the larger. Returns the passing attempt that is nearest to failure.
absl::StatusOr<Attempt> bisect(const Search& search, Limit limit, Attempt passing,
                               std::uint64_t failing, const Test& passes) {
  for (;;) {
    const std::uint64_t value = (passing.setup.*limit).value_or(0);
    const auto [low, high] = std::minmax(value, failing);
    std::uint64_t middle = low + (high - low) / 2;
    if (limit != &bench::EngineSetup::max_count) {
      const std::uint64_t step = round_step(middle);
      middle = middle / step * step;
      if (middle <= low) middle += step;
    }
    const bool is_near =
        static_cast<double>(high - low) < search.tolerance * static_cast<double>(low);
    if (is_near || middle <= low || middle >= high) return passing;
    bench::EngineSetup setup = passing.setup;
    setup.*limit = middle;
    WEIR_ASSIGN_OR_RETURN(Attempt tried, attempt(search, setup, passes));
    if (passes(tried.worst)) {
      passing = std::move(tried);
    } else {
      failing = middle;
    }
  }
}

// `roomy` has as much of `limit` as is of any use.
absl::StatusOr<Attempt> tighten(const Search& search, Limit limit, Attempt roomy) {
  const Goals& goals = search.goals;
  // Under block, it is too little room that makes messages late: one full shard holds up the rest.
  const bool blocks = search.strategy.overflow == Overflow::kBlock;
  const Test affordable = [&](const Outcome& run) {
    return small_enough(run, goals) && (blocks || fresh_enough(run, goals));
  };
  if (!goals.loss && !affordable(roomy.worst)) {
    bench::EngineSetup least = roomy.setup;
    const bool is_bytes = limit == &bench::EngineSetup::max_bytes;
    least.*limit = is_bytes ? roomy.worst.largest_bytes : 1;
    WEIR_ASSIGN_OR_RETURN(Attempt tight, attempt(search, least));
    if (!affordable(tight.worst)) return tight;
    const std::uint64_t too_much = (roomy.setup.*limit).value_or(0);
    WEIR_ASSIGN_OR_RETURN(roomy, bisect(search, limit, std::move(tight), too_much, affordable));
  }
  const double loss = goals.loss.value_or(std::max(roomy.worst.loss, search.least_lasting_loss));
  const Test enough = [&](const Outcome& run) {
    return run.loss <= loss && (!blocks || fresh_enough(run, goals));
  };
  if (!enough(roomy.worst)) return roomy;
  if (limit == &bench::EngineSetup::disk_bytes) {
    bench::EngineSetup without = roomy.setup;
    without.disk_bytes = 0;
    WEIR_ASSIGN_OR_RETURN(Attempt tried, attempt(search, without, enough));
    if (enough(tried.worst)) return tried;
  }
  return bisect(search, limit, std::move(roomy), 0, enough);
}

// Halves the room in memory for as long as it is what misses a goal, and looks for the least disk.
absl::StatusOr<Attempt> find_spill_limits(const Search& search) {
  for (bench::EngineSetup setup = search.given;;) {
    WEIR_ASSIGN_OR_RETURN(Attempt tried, attempt(search, setup));
    const std::uint64_t held =
        std::min(setup.max_count.value_or(tried.worst.shard_count), tried.worst.shard_count);
    if (small_enough(tried.worst, search.goals)) {
      tried.setup.disk_bytes = tried.worst.disk_bytes;
      WEIR_ASSIGN_OR_RETURN(tried,
                            tighten(search, &bench::EngineSetup::disk_bytes, std::move(tried)));
      // A loss goal fixes the total room, and with it the age.
      if (search.goals.loss || fresh_enough(tried.worst, search.goals)) return tried;
    }
    if (held <= 1) return tried;
    setup.max_count = held / 2;
  }
}

// A byte limit at the peak changes nothing for this traffic, and guards against larger messages.
absl::StatusOr<Attempt> with_byte_limit(const Search& search, Attempt tried) {
  bench::EngineSetup setup = tried.setup;
  setup.max_bytes = std::max(tried.worst.shard_bytes, tried.worst.largest_bytes);
  WEIR_ASSIGN_OR_RETURN(Attempt both, attempt(search, setup));
  return shortfall(both.worst, search.goals).empty() ? std::move(both) : std::move(tried);
}

}  // namespace

std::string shortfall(const Outcome& run, const Goals& goals) {
  std::vector<std::string> misses;
  if (goals.loss && run.loss > *goals.loss) {
    misses.push_back("loses " + io::format_share(run.loss));
  }
  if (!fresh_enough(run, goals)) {
    misses.push_back(run.delivers_nothing
                         ? "delivers nothing"
                         : "has a p99 age of " + io::format_nanoseconds(run.age_p99 * 1e9));
  }
  if (!small_enough(run, goals)) {
    misses.push_back(io::cat("takes ", io::format_bytes(run.memory_bytes), " of memory"));
  }
  return io::join(misses, " and ");
}

absl::StatusOr<Attempt> find_limits(const Search& search) {
  if (search.strategy.spills()) return find_spill_limits(search);
  bench::EngineSetup unlimited = search.given;
  unlimited.max_count = unlimited.max_bytes = std::nullopt;
  WEIR_ASSIGN_OR_RETURN(const Attempt roomy, attempt(search, unlimited));
  if (search.strategy.overflow == Overflow::kGrow) return roomy;

  const auto by = [&](Limit limit, std::uint64_t peak) {
    Attempt start = roomy;
    start.setup.*limit = std::max<std::uint64_t>(peak, 1);
    return tighten(search, limit, std::move(start));
  };
  const auto by_bytes = [&] { return by(&bench::EngineSetup::max_bytes, roomy.worst.shard_bytes); };
  const auto by_count = [&]() -> absl::StatusOr<Attempt> {
    WEIR_ASSIGN_OR_RETURN(Attempt tried,
                          by(&bench::EngineSetup::max_count, roomy.worst.shard_count));
    if (!search.given.max_bytes) return tried;
    return with_byte_limit(search, std::move(tried));
  };

  // The kind of limit that the user has is tried first. Where sizes vary, the other may do better.
  const bool bytes_first = search.given.max_bytes && !search.given.max_count;
  WEIR_ASSIGN_OR_RETURN(Attempt first, bytes_first ? by_bytes() : by_count());
  const bench::Survey& survey = search.samples.first().survey();
  const bool sizes_vary = survey.offered.bytes != survey.offered.count * survey.largest_bytes;
  if (!sizes_vary || shortfall(first.worst, search.goals).empty()) return first;
  WEIR_ASSIGN_OR_RETURN(Attempt second, bytes_first ? by_count() : by_bytes());
  return shortfall(second.worst, search.goals).empty() ? std::move(second) : std::move(first);
}

}  // namespace weir::tool::sweep
