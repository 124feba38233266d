// The traffic that a queue is given, and the consumers that drain it. A plain value.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "weir/clock.h"

namespace weir::bench {

class Trace;

// No time in a run is later, which leaves room to add two of them.
inline constexpr Duration kLongestRun = std::chrono::hours(24 * 365 * 100);
inline constexpr Duration kNever = Duration::max();
inline constexpr std::uint64_t kLargestMessage = std::uint64_t{1} << 40;

inline double to_seconds(Duration time) { return static_cast<double>(time.count()) / 1e9; }

enum class Arrivals : std::uint8_t { kConstant, kPoisson, kBursty };
enum class Sizes : std::uint8_t { kFixed, kUniform, kLogNormal };
enum class KeySpread : std::uint8_t { kEven, kZipf };
enum class Service : std::uint8_t { kConstant, kExponential };

// Rates give the traffic its shape. A run scales them all to reach its mean arrival rate.
struct Phase {
  Duration duration{};
  double rate = 1;
  std::optional<Arrivals> arrivals{};
};

// A time in which no consumer starts on a message.
struct Outage {
  Duration at{};
  Duration length = kNever;
  std::optional<Duration> every{};  // Longer than `length`.
};

struct Workload {
  std::uint64_t seed = 1;
  std::size_t producers = 1;
  std::size_t consumers = 1;

  // Traffic ends after `messages`, and the phases repeat until then; unset, they run once.
  // A workload has messages, phases or a trace.
  std::optional<std::uint64_t> messages{};
  std::vector<Phase> phases{};
  Arrivals arrivals = Arrivals::kPoisson;
  std::uint64_t burst_size = 100;

  Sizes sizes = Sizes::kFixed;
  std::uint64_t size = 256;  // Fixed, or the median of log-normal sizes.
  std::uint64_t min_size = 1;
  std::uint64_t max_size = kLargestMessage;
  double size_sigma = 1;

  std::size_t keys = 1000;
  KeySpread key_spread = KeySpread::kEven;
  double zipf_exponent = 1;

  // Replaces the arrivals and sizes, and the keys if it has any.
  std::shared_ptr<const Trace> trace{};

  Service service = Service::kConstant;
  std::optional<Outage> stall{};
  std::optional<Outage> offline{};  // A broker also sees the consumers disconnect.
};

// Messages a second: the mean of all producers together, and the capacity of all consumers.
struct Rates {
  double arrival = 1;
  double drain = 1;
};

// The mean of the phases' rates over time.
double mean_rate(const std::vector<Phase>& phases);

// The first moment from `time` on at which consumers may work, or kNever.
Duration available_from(const Workload& workload, Duration time);

}  // namespace weir::bench
