// The outcome of judging a change, as a plain value. Saved files, paired runs and exact counts all
// end in it, and every report is drawn from it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/stats/summary.h"
#include "tools/weir/base/cli/exit.h"
#include "tools/weir/formats/results/results.h"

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

inline constexpr std::string_view kComparisonFormat = "weir-comparison";
inline constexpr int kComparisonVersion = 1;

std::string_view to_string(Verdict verdict);

enum class Better : std::uint8_t { kLower, kHigher };

// Whether a loss, as the logarithm of a ratio, must not pass even where it cannot be decided.
bool too_large_to_pass(double loss);

// What it takes to run a benchmark again.
struct Whereabouts {
  results::Benchmark benchmark{};  // With its names alone.
  std::string program{};           // Its name in the project.
};

// One metric of one benchmark. Times are in nanoseconds.
struct Row {
  std::string name{};
  std::string program{};  // Set where there are several.
  std::string metric{};
  Better better = Better::kLower;
  double threshold = 0;  // How much worse it may get, as a fraction.

  std::optional<double> base{};
  std::optional<double> candidate{};
  std::vector<double> base_samples{};
  std::vector<double> candidate_samples{};
  // Where a file holds aggregates in place of samples.
  std::optional<bench::stats::Moments> base_moments{};
  std::optional<bench::stats::Moments> candidate_moments{};
  std::optional<double> change{};  // (candidate - base) / base.

  bool testable = false;  // Nothing but the samples is needed for a verdict.
  std::optional<bench::stats::Interval> interval{};  // Of the change.
  std::optional<double> p_value{};                   // Adjusted for the number of rows tested.
  std::optional<double> detectable{};  // If inconclusive: the smallest change it could have seen.
  Verdict verdict = Verdict::kInconclusive;
  std::string note{};
  bool unmeasured = false;  // The gate ended before its first pair, or the candidate skips it.
  // If incomparable: the most loss that the reason can account for, where that is known.
  std::optional<double> excused_loss{};

  Whereabouts in_base{};
  Whereabouts in_candidate{};
  std::chrono::nanoseconds least_time{};  // That a repetition needs to get past its warm-up.

  // For people: with its program, where there are several.
  std::string title() const;
  // How much worse the candidate is estimated to be, as the logarithm of a ratio.
  double loss() const;
  // Undecided, and either never measured or estimated more than 50% worse.
  bool too_doubtful() const;
};

// What one function itself costs in an iteration.
struct FunctionCost {
  std::string name{};
  double base = 0;
  double candidate = 0;
  double change = 0;  // What it adds, as a fraction of the base's whole iteration.
};

// Where a benchmark that regressed now spends more.
struct Diagnosis {
  std::string benchmark{};
  std::string unit{};                     // Of the costs: "instructions" or "ns".
  std::vector<FunctionCost> functions{};  // Worst first.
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
  std::vector<Diagnosis> diagnoses{};
  std::string failure{};  // Why the command got no verdicts at all, such as a failed build.

  // What a history needs to know of paired runs.
  bool paired = false;
  bool interrupted = false;
  std::string host{};
  std::string date{};
  std::string base_commit{};
};

// Whether any row was measured on both sides in a way that can be compared.
bool compared_anything(const Comparison& comparison);

cli::Exit exit_code(const Comparison& comparison, bool strict);

// By verdict, and within one by how much worse the candidate is.
void sort_worst_first(std::vector<Row>& rows);

}  // namespace weir::tool::compare
