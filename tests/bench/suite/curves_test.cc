// These hold a figure only to what a planted fault must at least cause, so no machine is too slow.
#include "bench/suites/queue/curves.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "bench/contenders/locked_deque.h"
#include "bench/contenders/ports.h"

namespace weir::bench {
namespace {

using std::chrono::milliseconds;

enum class Flaw { kNone, kStallsOnce, kRefusesEveryOther, kSlowPushes };

constexpr milliseconds kStallLength{30};

template <Flaw kFlaw>
struct FlawedDeque : LockedDeque<StdLocking, WordPayload> {
  using LockedDeque::LockedDeque;

  class Handle : public LockedDeque::Handle {
   public:
    Handle(FlawedDeque& queue, const PortSpec& spec)
        : LockedDeque::Handle(queue, spec), queue_(queue) {}

    bool push(MessageId id, std::uint64_t bytes) {
      const std::lock_guard lock(queue_.pushing);
      if (kFlaw == Flaw::kStallsOnce && ++queue_.pushes == 200)
        std::this_thread::sleep_for(kStallLength);
      if (kFlaw == Flaw::kRefusesEveryOther && ++queue_.pushes % 2 == 0) return false;
      if (kFlaw == Flaw::kSlowPushes) spin_until(ticks() + to_ticks(std::chrono::microseconds(20)));
      return LockedDeque::Handle::push(MessageId{id}, bytes);
    }

   private:
    FlawedDeque& queue_;
  };

  std::mutex pushing;
  std::uint64_t pushes = 0;
};

template <Flaw kFlaw>
Sample run_flawed(const Traffic& traffic, milliseconds duration) {
  const Contender contender = lock_contender(
      "flawed", [](const Setup& setup) { return make_subject<FlawedDeque<kFlaw>>(setup); });
  return run_traffic(traffic, contender, {.duration = duration}).value();
}

Traffic curve_traffic(const std::string& start) {
  Traffic found;
  for (const Case& each : curve_cases(Topology::host())) {
    if (each.name.starts_with(start)) found = each.traffic;
  }
  return found;
}

Traffic paced_at(std::uint64_t rate) { return paced_case(curve_traffic("paced/"), rate).traffic; }

// Timed from each push's own start, only one message in a thousand would be late.
TEST(Paced, AStallCountsAgainstEveryMessageThatItDelays) {
  const Sample sample = run_flawed<Flaw::kStallsOnce>(paced_at(10'000), milliseconds(100));
  EXPECT_GT(sample.counters.at("p99_ns"), 20e6);
}

TEST(Paced, ARefusedMessageIsLostAndNotOfferedAgain) {
  const Sample sample = run_flawed<Flaw::kRefusesEveryOther>(paced_at(10'000), milliseconds(16));
  EXPECT_LE(sample.counters.at("offered"), 180);
  EXPECT_NEAR(sample.counters.at("lost_share"), 1 - sample.counters.at("delivered") / 180, 0.01);
  EXPECT_GE(sample.counters.at("lost_share"), 0.49);
}

TEST(Paced, TheHighestRateIsNoMoreThanThePushesAllow) {
  const Sample sample = run_flawed<Flaw::kSlowPushes>(paced_at(0), milliseconds(4));
  EXPECT_LE(sample.counters.at("messages_per_second"), 52'000);
  EXPECT_GT(sample.counters.at("generator_per_second"), 52'000);
}

TEST(Sleeping, AConsumerThatSleepsGetsEveryMessageAndLeavesItsCpuIdle) {
  const Sample sample =
      run_flawed<Flaw::kNone>(paced_case(curve_traffic("sleep/"), 500).traffic, milliseconds(50));
  EXPECT_EQ(sample.counters.at("delivered"), sample.counters.at("offered"));
  EXPECT_LT(sample.counters.at("consumer_cpu_share"), 0.5);
}

TEST(Crowded, HasFourThreadsForEachCpu) {
  EXPECT_EQ(curve_traffic("crowded/").producers,
            std::min<std::size_t>(4 * Topology::host().cpus().size(), 512));
}

// The stall begins in the warm-up, which is an eighth of the run, and lasts beyond it.
TEST(Crowded, AThreadThatStopsWithALockStallsEveryone) {
  const Sample sample = run_flawed<Flaw::kStallsOnce>(curve_traffic("crowded/"), milliseconds(40));
  EXPECT_GT(sample.counters.at("longest_stall_ns"), 10e6);
}

}  // namespace
}  // namespace weir::bench
