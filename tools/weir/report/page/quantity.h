// Numbers as a reader wants them: three significant digits and a unit that suits the size.
// Every double has a short form, including zero, huge and non-finite ones.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::tool::report {

enum class Unit {
  kPlain,        // 1,230 or 1.23 M
  kNanoseconds,  // 850 ns, 1.2 ms, 40 s
  kBytes,        // decimal: 1.05 MB
  kShare,        // 0.25 is 25%
  kRatio,        // 2.5×
  kPerSecond,    // 12.5 M/s
};

// Stands for a value that is absent or not a number.
inline constexpr std::string_view kNoValue = "–";

std::string show(double value, Unit unit, int digits = 3);

// A configured size, never rounded: "64 MiB", "2 MB" or "1,025 B".
std::string show_exact_bytes(std::uint64_t bytes);

// "+12.5%" or "−3%".
std::string show_change(double fraction);

// "1 case", "2 cases".
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});

}  // namespace weir::tool::report
