// The working cases do what their names say, and are audited.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bench/contenders/locked_deque.h"
#include "bench/contenders/ports.h"
#include "bench/harness/timer.h"
#include "bench/suites/queue/cases.h"

namespace weir::bench {
namespace {

enum class Quirk { kNone, kSlowPush, kSlowWait, kLoses, kAlwaysFull };
constexpr std::chrono::microseconds kDelay{2};
std::atomic<std::uint64_t> waiting_pops;

template <Quirk kQuirk>
struct QuirkyDeque : LockedDeque<StdLocking, WordPayload> {
  using LockedDeque::LockedDeque;

  struct Handle : LockedDeque::Handle {
    using LockedDeque::Handle::Handle;

    bool push(MessageId id, std::uint64_t bytes) {
      if (kQuirk == Quirk::kSlowPush) spin_until(ticks() + to_ticks(kDelay));
      if (kQuirk == Quirk::kLoses && (id >> kSequenceShift) == 9) return true;
      return kQuirk != Quirk::kAlwaysFull && LockedDeque::Handle::push(MessageId{id}, bytes);
    }
    bool pop_for(auto consume, std::chrono::microseconds /*patience*/) {
      ++waiting_pops;
      if (kQuirk == Quirk::kSlowWait) spin_until(ticks() + to_ticks(kDelay));
      return pop(consume);
    }
  };
};

template <Quirk kQuirk>
absl::StatusOr<Sample> run_quirky(const Case& contest) {
  const Contender contender = lock_contender(
      "quirky", [](const Setup& setup) { return make_subject<QuirkyDeque<kQuirk>>(setup); });
  return run_traffic(contest.traffic, contender, {.duration = std::chrono::milliseconds(2)});
}

std::vector<Case> working_cases() {
  std::vector<Case> cases = queue_cases(Topology::host());
  std::erase_if(cases, [](const Case& each) { return each.headline != Headline::kWorking; });
  return cases;
}

TEST(WorkingCases, AreTheEight) {
  std::vector<std::string> names;
  for (const Case& each : working_cases()) names.push_back(each.name);
  EXPECT_THAT(names,
              testing::ElementsAre(
                  "feed/reject/1p1c/8B/work:200", "feed/reject/1p1c/8B/work:1000",
                  "poll/reject/1p1c/8B/work:500", "drain/reject/1p1c/8B/work:200",
                  "overload/drop-oldest/2p/8B/work:200", "overload/drop-oldest/2p/8B/work:1000",
                  "pair/reject/2t/8B/work:200", "hand-off/reject/1p1c/8B/work:3000"));
}

TEST(WorkingCases, OnlyFeedWaitsAndOnlyOverloadEvicts) {
  for (const Case& each : working_cases()) {
    waiting_pops = 0;
    std::map<std::string, double> counters = run_quirky<Quirk::kNone>(each).value().counters;
    // A feed's producer sends more than the queue holds, so its consumer has certainly run.
    EXPECT_EQ(waiting_pops > 0, each.name.starts_with("feed/")) << each.name;
    EXPECT_EQ(counters["evicted"] > counters["accepted"] / 2, each.name.starts_with("overload/"))
        << each.name;
  }
}

TEST(WorkingCases, ASlowPushShowsInTheLoopAndInThePercentiles) {
  std::map<std::string, double> counters =
      run_quirky<Quirk::kSlowPush>(working_cases().front()).value().counters;
  constexpr double kAtLeastNs = 1900;
  EXPECT_GE(counters["alone_ns"] + counters["added_ns"], kAtLeastNs);
  EXPECT_GE(counters["p50_ns"], kAtLeastNs);
  EXPECT_GE(counters["p9999_ns"], counters["p999_ns"]);
  EXPECT_GE(counters["max_ns"], counters["p9999_ns"]);
}

TEST(WorkingCases, EachNoticesALostMessage) {
  for (const Case& each : working_cases()) {
    EXPECT_THAT(std::string(run_quirky<Quirk::kLoses>(each).status().message()),
                testing::HasSubstr("lost 1 of"))
        << each.name;
  }
}

TEST(WorkingCases, AQueueThatNeverHasRoomFails) {
  EXPECT_THAT(
      std::string(run_quirky<Quirk::kAlwaysFull>(working_cases().front()).status().message()),
      testing::HasSubstr("stayed full"));
}

Case timing_the_consumer() {
  Case contest = working_cases().front();
  contest.traffic.pattern = Pattern::kReceive;
  contest.traffic.backlog = 1;
  return contest;
}

TEST(Receiving, TimesTheConsumersCall) {
  // On a busy machine the two threads may not meet in so short a run.
  Sample sample;
  while (sample.operations == 0) {
    sample = run_quirky<Quirk::kSlowWait>(timing_the_consumer()).value();
  }
  EXPECT_GE(sample.counters["added_ns"], 1900);
}

TEST(Receiving, NoticesALostMessage) {
  absl::StatusOr<Sample> sample = Sample();
  while (sample.ok() && sample->counters["accepted"] < 9) {
    sample = run_quirky<Quirk::kLoses>(timing_the_consumer());
  }
  EXPECT_THAT(std::string(sample.status().message()), testing::HasSubstr("lost 1 of"));
}

}  // namespace
}  // namespace weir::bench
