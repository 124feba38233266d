// A speed that the project holds itself to, stated as a ratio between rows of one run. weir-bench
// declares targets beside its rows and carries them in the result's context; `weir run` judges
// them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "bench/harness/role.h"

namespace weir::bench {

// In place of a baseline's contender: whichever did best in that case.
inline constexpr const char* kBestPeer = "@peer";    // Of those with the same limits.
inline constexpr const char* kBestMutex = "@mutex";  // Of the locks.
// Any other "@NAME" is the best of the contenders that list it among their groups.

// Whether `wanted`, the contender's part of a name in a Comparison, can stand for this contender.
bool stands_for(std::string_view wanted, std::string_view contender, Role role,
                std::string_view groups);

// Both are "CASE/CONTENDER". Without a baseline, the row's own value is judged.
struct Comparison {
  std::string row;
  std::string baseline{};

  friend bool operator==(const Comparison&, const Comparison&) = default;
};

enum class Bound : std::uint8_t {
  kAtLeast,  // The ratio is baseline / row: how many times faster the row is.
  kAtMost,   // The ratio is row / baseline: how many times more it costs.
};

enum class Combine : std::uint8_t { kWorst, kGeometricMean };

struct Target {
  std::string title;
  std::vector<Comparison> comparisons;
  Bound bound = Bound::kAtLeast;
  std::optional<double> must{};
  std::optional<double> aim{};
  Combine combine = Combine::kWorst;
  std::string metric = "real_time";  // Or a counter.
  bool full_suite_only = false;  // Its rows take too long for `targets`. Not kept in the context.

  friend bool operator==(const Target&, const Target&) = default;
};

// To and from context entries named "weir_target.N.FIELD". Other entries are ignored.
std::map<std::string, std::string> to_context(const std::vector<Target>& targets);
absl::StatusOr<std::vector<Target>> targets_in(const std::map<std::string, std::string>& context);

// The two parts of "CASE/CONTENDER".
std::string case_of(const std::string& row);
std::string contender_of(const std::string& row);

}  // namespace weir::bench
