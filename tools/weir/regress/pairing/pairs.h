// The gate's method: each benchmark runs in back-to-back pairs of fresh processes, in balanced
// random order, until it is decided or time is up. All benchmarks take turns, and between turns the
// one with the most evidence against it gets as much time again, so that a large program cannot
// hide it.
//
// Verdicts are only drawn at a few fixed numbers of pairs, the looks, which share the chance of a
// false alarm equally. Looking after every pair would find significance in any noise.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/formats/compare/settings.h"
#include "tools/weir/regress/pairing/project.h"

namespace weir::tool::gate {

struct Schedule {
  std::string filter{};
  Duration budget = std::chrono::seconds(280);
  Duration timeout = std::chrono::seconds(30);  // For one process.
  // Once the job has failed anyway, it does not go on beyond this to clear what looks harmless.
  Duration patience = std::chrono::seconds(25);
  std::size_t max_pairs = 200;
  int repetitions = 5;  // At most, in one process. Their median is one sample.
  std::uint64_t seed = 0;
  bool force = false;
};

// Names the option that is out of range.
absl::Status check(const Schedule& schedule, const Invocation& invocation);

// The numbers of pairs at which to look: 8, 12, 20, 32, 52, 84, ..., and `max_pairs`.
std::vector<std::size_t> looks_up_to(std::size_t max_pairs);

struct Surroundings {
  std::function<Duration()> now = [] {
    return std::chrono::steady_clock::now().time_since_epoch();
  };
  // Called before each step, with the time used so far.
  std::function<void(Duration, std::string_view)> on_progress = [](Duration, std::string_view) {};
};

// A program's failure is a verdict, and Ctrl-C gives the verdicts so far. An error means that a
// program could not be started. All programs share the budget and the chance of a false alarm.
absl::StatusOr<compare::Comparison> run_pairs(const Project& base, const Project& candidate,
                                              const Schedule& schedule,
                                              const compare::Settings& settings,
                                              const Surroundings& surroundings = {});

}  // namespace weir::tool::gate
