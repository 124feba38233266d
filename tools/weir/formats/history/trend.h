// How recorded benchmarks moved over time, as a plain value for rendering.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::history {

// One commit on one kind of host. A commit recorded several times shows the median.
struct Point {
  std::string commit{};
  std::string date{};   // As the result file gave it; may be empty.
  double value = 0;     // Finite. Times are in nanoseconds.
  std::size_t age = 0;  // How many commits the whole history has after this one.
};

// A hash is cut to that many digits; a tag or other label stays as it is.
inline std::string_view abbreviated(std::string_view commit, std::size_t digits = 12) {
  const bool hash =
      commit.size() >= 20 && commit.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return hash ? commit.substr(0, digits) : commit;
}

enum class ShiftKind : std::uint8_t {
  kStep,   // The level changed between points `from` and `to`, which are neighbours.
  kDrift,  // It moved gradually from point `from` to point `to`.
};

struct Shift {
  ShiftKind kind = ShiftKind::kStep;
  std::size_t from = 0;
  std::size_t to = 0;
  double before = 0;  // The level up to `from`.
  double after = 0;   // The level from `to` on.
  double change = 0;  // (after - before) / before; infinite for a rise from 0.
  bool worse = false;
  bool doubtful = false;  // The gate could not decide it, but it looked too large to pass.
};

// One metric of one benchmark on one kind of host.
struct Trend {
  std::string host{};
  std::string name{};
  std::string metric{};
  bool higher_is_better = false;
  std::vector<Point> points{};  // Oldest first; never empty.
  std::vector<Shift> shifts{};  // Oldest first.
  std::string basis{};  // What sets it apart from other trends of its name, to follow `host`.
  bool paired = false;  // Each point is the one before it, moved by the change that the gate found.
};

struct Trends {
  std::string source{};
  std::vector<Trend> trends{};  // By host, then in order of first appearance.
  std::vector<std::string> warnings{};
};

}  // namespace weir::tool::history
