// The outcome of judging a change, as a plain value. Saved files, paired runs and exact counts all
// end in it, and every report is drawn from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/stats/summary.h"
#include "tools/weir/base/cli/exit.h"

namespace weir::tool::compare {

// Worst first.
enum class Verdict : std::uint8_t {
  kRegressed,
  kError,
  kMissing,
  kInconclusive,
  kIncomparable,
  kImproved,
  kNew,
  kSkipped,
  kUnchanged,
};
inline constexpr std::size_t kVerdictCount = 9;

std::string_view to_string(Verdict verdict);

enum class Better : std::uint8_t { kLower, kHigher };

// One metric of one benchmark. Times are in nanoseconds.
struct Row {
  std::string name{};
  std::string metric{};
  Better better = Better::kLower;
  double threshold = 0;  // How much worse it may get, as a fraction.

  std::optional<double> base{};
  std::optional<double> candidate{};
  std::vector<double> base_samples{};
  std::vector<double> candidate_samples{};
  std::optional<double> change{};  // (candidate - base) / base.

  bool testable = false;  // Nothing but the samples is needed for a verdict.
  std::optional<bench::stats::Interval> interval{};  // Of the change.
  std::optional<double> p_value{};                   // Adjusted for the number of rows tested.
  std::optional<double> detectable{};  // If inconclusive: the smallest change it could have seen.
  Verdict verdict = Verdict::kInconclusive;
  std::string note{};
};

// An absolute limit, held against the candidate's median.
struct BudgetCheck {
  std::string name{};
  std::string metric{};
  Better better = Better::kLower;  // kLower makes `limit` a maximum.
  double limit = 0;
  std::optional<double> value{};  // Unset if the benchmark does not report the metric.

  bool met() const;
};

struct Comparison {
  std::string base{};  // What was compared, for people.
  std::string candidate{};
  std::string method{};
  std::vector<Row> rows{};
  std::vector<BudgetCheck> budgets{};
  std::vector<std::string> notes{};
};

// Whether any row was measured on both sides in a way that can be compared.
bool compared_anything(const Comparison& comparison);

cli::Exit exit_code(const Comparison& comparison, bool strict);

// By verdict, and within one by how much worse the candidate is.
void sort_worst_first(std::vector<Row>& rows);

}  // namespace weir::tool::compare
