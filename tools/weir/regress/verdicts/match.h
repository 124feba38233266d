// Finds each benchmark's counterpart, and says all that can be said without statistics.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/formats/compare/comparison.h"
#include "tools/weir/formats/compare/settings.h"
#include "tools/weir/formats/results/results.h"

namespace weir::tool::compare {

// All that one side measured of one benchmark.
struct Measured {
  results::Benchmark benchmark{};
  const results::Context* context = nullptr;  // Of the first file that has it.
  std::string mixture{};                      // Why its files cannot be pooled, if they cannot.
  std::string program{};
  bool one_of_several = false;  // A side has more than one program.
  bool ambiguous = false;       // Another program has a benchmark of this name.
  std::size_t file = 0;         // The index of that first file.

  bool matches(std::string_view pattern) const {
    return matches_benchmark(pattern, benchmark.name, program);
  }
};

// At least one side is set.
struct Match {
  std::optional<Measured> base{};
  std::optional<Measured> candidate{};
  bool program_gone = false;  // The candidate lacks the whole of the base's program.

  const Measured& latest() const { return candidate ? *candidate : *base; }
  // For people: "PROGRAM: NAME" where the name alone is ambiguous.
  std::string name() const;
  // Whether the settings let the base's benchmark go.
  bool removed(const Settings& settings) const;
};

// Adds `more` to `pooled`. The worse outcome wins, and aggregates alone count as one sample.
void pool(results::Benchmark& pooled, const results::Benchmark& more);

// In the base's order, then the new ones. The matches point into the results.
std::vector<Match> match_benchmarks(std::span<const results::Results> base,
                                    std::span<const results::Results> candidate,
                                    const Settings& settings);

// The same, where the name of each file's program is known: the base's, and then the candidate's.
std::vector<Match> match_benchmarks(std::span<const results::Results> base,
                                    std::span<const results::Results> candidate,
                                    const Settings& settings,
                                    const std::vector<std::vector<std::string>>& programs);

// A row for real_time, then one for each other metric that is judged. A row has either its final
// verdict or `testable` set. `force` compares what would be incomparable.
std::vector<Row> rows_of(const Match& match, const Settings& settings, bool force);

// The rules that apply to it, under its new name or its old one.
std::vector<const BudgetRule*> budgets_of(const Match& match, const Settings& settings);

}  // namespace weir::tool::compare
