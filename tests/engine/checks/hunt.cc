#include "tests/engine/checks/hunt.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <list>
#include <stdexcept>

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

std::optional<sim::Failure> hunt(std::uint64_t executions, const Quarry& quarry) {
  constexpr std::uint64_t kShortestTurn = 4;
  constexpr std::uint64_t kLongestTurn = 128;
  struct Ground {
    const Program* program;
    unsigned steps = 1;  // Of its call. It follows the longest of each turn.
    std::uint64_t uses = 0;
  };
  std::list<Ground> left;
  for (const Program& program : all_programs()) {
    if (program.name.find(quarry.programs) != std::string::npos) left.push_back({&program});
  }
  for (std::uint64_t done = 0; done < executions * setting("WEIR_CHECK_EFFORT");) {
    const std::uint64_t turn = std::clamp(done, kShortestTurn, kLongestTurn);
    for (Ground& each : left) {
      const sim::Search search{setting("WEIR_CHECK_SEED") + done, turn, quarry.weakened, 0,
                               each.steps};
      if (auto failure = sim::explore(search, each.program->make)) {
        failure->cause = each.program->name + ": " + failure->cause;
        return failure;
      }
      each.steps = (each.steps + sim::longest_stoppable_call() + 1) / 2;
      each.uses += sim::weakened_uses();
    }
    done += turn;
    if (!quarry.weakened.empty() && done >= kGlance)
      left.remove_if([](const Ground& each) { return each.uses == 0; });
  }
  return std::nullopt;
}

bool is_found_by_a_hunt(const std::string& name, const Quarry& quarry) {
  std::cout << name << ": " << std::flush;
  const pid_t child = fork();
  if (child == 0) {
    const std::optional<sim::Failure> failure =
        hunt(quarry.programs.empty() ? kLongHunt / 20 : kLongHunt, quarry);
    if (failure) std::cout << failure->cause.substr(0, failure->cause.find('\n'));
    if (failure) std::cout << ", at seed " << failure->seed << std::flush;
    std::_Exit(failure ? 1 : 0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) throw std::runtime_error("cannot fork");
  std::cout << (WIFSIGNALED(status) ? "a crash\n" : "\n");
  return status != 0;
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
