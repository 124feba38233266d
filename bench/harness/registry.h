// How a file in bench/suites adds rows to weir-bench:
//
//   void add_my_rows(Registry& registry) { registry.add(Row{...}); }
//   const RowSource kMyRows(add_my_rows);
//
// A row is one contender in one case. It builds what it needs, measures once, checks that its own
// counts add up, and returns an error if they do not. Adding a row must cost next to nothing.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/harness/role.h"
#include "bench/harness/sample.h"
#include "bench/harness/target.h"
#include "bench/harness/topology.h"

namespace weir::bench {

// The suites that a row is in, joined with |. Every row is in `full`, and the rows that a target
// names are in `targets`, without saying so.
using Suites = unsigned;
inline constexpr Suites kFull = 0;
inline constexpr Suites kQuick = 1U << 0;
inline constexpr Suites kGate = 1U << 1;
inline constexpr Suites kSmoke = 1U << 2;
inline constexpr Suites kLatency = 1U << 3;
inline constexpr Suites kOversubscribed = 1U << 4;
inline constexpr Suites kSleeping = 1U << 5;

struct Trial {
  std::chrono::nanoseconds duration{};  // How long to measure for.
  std::uint64_t seed = 0;               // The same for every row of a round.
};

struct Row {
  std::string case_name;  // Segments of letters, digits and "_:.-", joined by "/".
  std::string contender = "weir";
  Suites suites = kFull;
  std::function<absl::StatusOr<Sample>(const Trial&)> run{};
  unsigned slices = 1;           // Multiplies the suite's duration, for a row that needs longer.
  double setup_seconds = 0;      // Roughly what a run takes besides; for time left and even parts.
  bool only_as_subject = false;  // It runs only if its contender is the run's subject.

  [[nodiscard]] std::string name() const { return case_name + "/" + contender; }
};

class Registry {
 public:
  explicit Registry(Topology topology) : topology_(std::move(topology)) {}

  // The machine to scale thread counts and placements to.
  [[nodiscard]] const Topology& topology() const { return topology_; }

  // Cases run in the order of their first rows, so add those that are compared side by side.
  void add(Row row) { rows_.push_back(std::move(row)); }
  void add(Target target) { targets_.push_back(std::move(target)); }
  // A contender that nobody describes counts as a reference.
  void describe(const std::string& contender, Guarantees guarantees) {
    contenders_[contender] = std::move(guarantees);
  }

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<Target>& targets() const { return targets_; }
  [[nodiscard]] Guarantees guarantees_of(const std::string& contender) const;

 private:
  Topology topology_;
  std::vector<Row> rows_;
  std::vector<Target> targets_;
  std::map<std::string, Guarantees> contenders_;
};

// Sources are called by rising `order`, and in link order within one.
class RowSource {
 public:
  explicit RowSource(void (*add_rows)(Registry&), int order = 100) noexcept;

  // Everything that the sources linked into this program add for that machine.
  static Registry collect(Topology topology);
};

}  // namespace weir::bench
