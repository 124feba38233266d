// What one thread of a flat-out case does until its window closes. None of this is compiled per
// contender: it hands the port blocks of calls, and between blocks times a single one.
#pragma once

#include <cstdint>

#include "bench/harness/histogram.h"
#include "bench/harness/team.h"
#include "bench/stats/random.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

class alignas(kLineIsolation) Worker {
 public:
  Worker(const Traffic& traffic, Random random);

  // Each counts its own kind of operation.
  void produce(Port& port, const Window& window);
  void be_refused(Port& port, const Window& window);
  void push_and_pop(Port& port, const Window& window);
  void consume(Port& port, const Window& window);
  void ping(Port& out, Port& in, const Window& window);
  static void pong(Port& in, Port& out, const Window& window);

  // Within the window.
  [[nodiscard]] std::uint64_t operations() const { return operations_; }
  [[nodiscard]] const Histogram& latency() const { return latency_; }

 private:
  std::uint64_t block_length() noexcept;
  // Returns what the push does, and records its time if it ends as `wanted`.
  std::uint64_t timed_push(Port& port, const Window& window, bool wanted);
  // The pop of a pair, repeated until it finds a message or the window closes.
  void settle(Port& port, const Window& window);
  // Credits a block that has just ended; false once the window has closed.
  bool credit(std::uint64_t operations, const Window& window) noexcept;

  Random random_;
  Idler idler_;
  std::uint64_t call_size_;  // Messages in one call.
  std::uint64_t consumer_work_ns_;
  Ticks now_ = 0;
  std::uint64_t operations_ = 0;
  Histogram latency_;
};

}  // namespace weir::bench
