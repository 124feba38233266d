// The traffic that a queue is given, and the consumers that drain it. A plain value.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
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

// The messages of one priority from one tenant.
struct Flow {
  std::string priority{};  // As the user names it; empty if the traffic has none.
  std::string tenant{};    // Likewise.
  std::int64_t rank = 0;   // A higher one matters more.
  double share = 1;        // Of generated messages, against the other flows' shares.
};

// How a consumer sends what it takes. A send costs `overhead` and its messages' service times.
struct Sending {
  std::uint64_t batch = 1;  // The most messages in one send.
  Duration overhead{};
  double failures = 0;  // The share of sends that fail, below 1.
  Duration retry_after{};
};

// Consecutive rows of a trace, each of which is played `factor` times on average.
struct Swell {
  std::uint64_t first_row = 0;
  std::uint64_t rows = 0;
  double factor = 1;
};

// How a trace is played.
struct Replay {
  // Where in a tick of the log's clock the rows that share it arrive.
  enum class Ticks : std::uint8_t { kEvenly, kAtRandom, kAtOnce };
  enum class Part : std::uint8_t { kWhole, kFirstHalf, kSecondHalf };

  Ticks ticks = Ticks::kEvenly;
  Part part = Part::kWhole;
  std::vector<Swell> swells{};  // In order and apart. Their rows count from the start of the part.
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

  std::vector<Flow> flows{};  // Empty if the traffic has neither priorities nor tenants.

  // Samples of the same traffic. The first replaces the arrivals, sizes and flows, and the keys if
  // it has any.
  std::vector<std::shared_ptr<const Trace>> traces{};
  Replay replay{};

  Service service = Service::kConstant;
  // If set, service takes time by the byte, and the drain rate counts messages of this size.
  std::optional<double> drained_size{};
  Sending sending{};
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

// The mean service time of a message of this size, over that of the drain rate.
inline double work_of(const Workload& workload, std::uint64_t bytes) {
  return workload.drained_size ? static_cast<double>(bytes) / *workload.drained_size : 1;
}

// What is left of the drain rate after overheads and retries, when every batch is full.
double sustained_drain_rate(const Workload& workload, Rates rates);

// Whether another seed gives other times, sizes or shards, leaving aside the ticks of a trace.
bool depends_on_seed(const Workload& workload, std::size_t shards);

// The first moment from `time` on at which consumers may work, or kNever.
Duration available_from(const Workload& workload, Duration time);

}  // namespace weir::bench
