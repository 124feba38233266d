// A workload's messages at given rates: the same for every strategy, clock, run and host.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include "bench/workload/arrival_times.h"
#include "bench/workload/distributions.h"
#include "bench/workload/measurement.h"
#include "bench/workload/playback.h"
#include "bench/workload/queue_under_test.h"
#include "bench/workload/workload.h"

namespace weir::bench {

// What is known of the traffic before any queue sees it.
struct Survey {
  Tally offered{};
  std::vector<Tally> offered_by_flow{};
  std::uint64_t largest_bytes = 0;
  Duration last_arrival{};

  // When a queue without limits would begin to recover from its worst delay, and when it would
  // have served everything. Both are kNever if the consumers leave for good.
  Duration burst_end{};
  Duration drained{};
};

class MessageStream {
 public:
  // One producer's messages, in constant memory.
  class Source {
   public:
    Source(const MessageStream& traffic, std::size_t producer);

    // Moves to the next message; false if there is none.
    bool advance();
    [[nodiscard]] const Ticket& ticket() const { return ticket_; }
    [[nodiscard]] std::string_view key() const;

   private:
    bool advance_in_trace();
    void draw_flow();
    void draw_key();

    const MessageStream* traffic_;
    std::uint64_t left_;
    ArrivalTimes times_;
    Random sizes_, keys_, work_, flows_;
    std::optional<Playback> cursor_;
    std::size_t rows_to_next_;

    Ticket ticket_;
    std::string_view traced_key_;
    std::array<char, 24> drawn_key_{'k', 'e', 'y', '-'};
    std::size_t drawn_key_length_ = 0;
  };

  // Reads through the traffic once. Fails if it would outlast kLongestRun, or if `keep_going`
  // says to stop. The workload must outlive the result.
  static absl::StatusOr<MessageStream> create(const Workload& workload, Rates rates,
                                              const std::function<bool()>& keep_going = {});

  // The same for a workload that differs from this one only in its seed, outages, traces or replay.
  [[nodiscard]] absl::StatusOr<MessageStream> resampled(
      const Workload& workload, const std::function<bool()>& keep_going) const;

  [[nodiscard]] const Workload& workload() const { return *workload_; }
  [[nodiscard]] Rates rates() const { return rates_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }

 private:
  MessageStream(const Workload& workload, Rates rates);
  absl::Status take_survey(const std::function<bool()>& keep_going);

  const Workload* workload_;
  Rates rates_;
  std::shared_ptr<const Zipf> zipf_;
  std::vector<double> cumulative_shares_;  // Of the flows.
  Survey survey_;
};

// Exact for a trace or a fixed size, and otherwise that of many draws.
double mean_size(const Workload& workload);

// Turns a consumer's work into whole nanoseconds, carrying the fractions so that its rate is exact.
class ServiceTimer {
 public:
  ServiceTimer(double drain_rate, std::size_t consumers)
      : mean_(1e9 * static_cast<double>(consumers) / drain_rate) {}

  Duration time_for(double work);

 private:
  double mean_;
  double carried_ = 0;
};

}  // namespace weir::bench
