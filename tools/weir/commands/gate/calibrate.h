// Measures the gate itself: how often it cries wolf, and how often it catches a known slowdown.
// Every trial is a whole job of run_pairs on real processes.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tools/weir/regress/pairing/pairs.h"
#include "tools/weir/regress/publishing/publish.h"

namespace weir::tool::gate {

struct Calibration {
  std::vector<ProgramFile> programs{};
  Invocation invocation{};
  std::string scenario{};  // For weir-calibration; empty for a user's program.
  Schedule schedule{};
  compare::Settings settings{};
  std::size_t trials = 0;
  bool quiet = true;
  bool busy = true;
};

// How the trials of one kind ended. Each counts once, under its worst verdict.
struct Tally {
  std::string kind{};
  bool slowed = false;
  bool busy_neighbour = false;
  std::size_t regressed = 0;
  std::size_t improved = 0;
  std::size_t inconclusive = 0;
  std::size_t unchanged = 0;
  std::vector<double> changes{};  // Each trial's largest.
  std::vector<double> pairs{};    // And the most pairs that one of its benchmarks took.
  bool must_clear = true;         // Whether the goal also asks for `unchanged`.

  // Counts one trial, by the rows that belong to this kind.
  void add(std::span<const compare::Row> rows);
  std::size_t trials() const { return regressed + improved + inconclusive + unchanged; }
  // Slowed: at least 95% regressed. Otherwise at most 1% regressed, and at least 95% unchanged.
  bool meets_goal() const;
};

// Ctrl-C gives the tallies so far.
absl::StatusOr<std::vector<Tally>> calibrate(const Calibration& calibration);

// Exits 1 if a goal is missed. An error is passed on, once the files tell of it.
absl::StatusOr<cli::Exit> publish_tallies(const absl::StatusOr<std::vector<Tally>>& outcome,
                                          const compare::OutputFlags& output);

}  // namespace weir::tool::gate
