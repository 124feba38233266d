#include "tests/engine/checks/hunt.h"

#include <algorithm>
#include <cstdlib>
#include <list>

namespace weir::test {
namespace {

std::uint64_t setting(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : 1;
}

}  // namespace

std::optional<sim::Failure> check(const Program& program, unsigned& steps) {
  sim::Search search{setting("WEIR_CHECK_SEED"), program.executions * setting("WEIR_CHECK_EFFORT")};
  for (unsigned longest = steps = 0; steps <= longest; ++steps, search.first_seed += search.seeds) {
    search.first_stop = steps;
    if (auto failure = sim::explore(search, program.make)) return failure;
    longest = std::max(longest, sim::longest_stoppable_call());
  }
  return std::nullopt;
}

std::optional<sim::Failure> hunt(std::uint64_t executions, const std::string& weakened) {
  constexpr std::uint64_t kShortestTurn = 4;
  constexpr std::uint64_t kLongestTurn = 128;
  struct Quarry {
    const Program* program;
    unsigned steps = 1;  // Of its call, on average over the longest of each turn.
    std::uint64_t uses = 0;
  };
  std::list<Quarry> left;
  for (const Program& program : all_programs()) left.push_back({&program});
  for (std::uint64_t done = 0; done < executions * setting("WEIR_CHECK_EFFORT");) {
    const std::uint64_t turn = std::clamp(done, kShortestTurn, kLongestTurn);
    for (Quarry& each : left) {
      const sim::Search search{setting("WEIR_CHECK_SEED") + done, turn, weakened, 0, each.steps};
      if (auto failure = sim::explore(search, each.program->make)) {
        failure->cause += " in " + each.program->name;
        return failure;
      }
      each.steps = (each.steps + sim::longest_stoppable_call() + 1) / 2;
      each.uses += sim::weakened_uses();
    }
    done += turn;
    if (!weakened.empty() && done >= kGlance)
      left.remove_if([](const Quarry& each) { return each.uses == 0; });
  }
  return std::nullopt;
}

bool is_chosen(std::string_view name) {
  const char* const part = std::getenv("WEIR_CHECK_ONLY");
  return part == nullptr || name.find(part) != std::string_view::npos;
}

std::string report_of(const std::optional<sim::Failure>& failure) {
  if (!failure) return "";
  return failure->schedule + "\nseed " + std::to_string(failure->seed) + ": " + failure->cause;
}

}  // namespace weir::test
