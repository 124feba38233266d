// FlowQueue in the model checker: calls that race, and a thread that stops at each step of a call.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

#include "tests/engine/checks/effort.h"
#include "tests/engine/checks/model_sync.h"
#include "weir/flow_queue.h"

namespace weir::test {
namespace {

using Flows = FlowQueue<Parcel, ModelSync>;

// Flows 0 to 2 share the low priority, and so span two groups. Flow 3 is above them, and so is flow
// 4, which keeps the latest.
constexpr unsigned kFlows = 5;
constexpr unsigned kHigh = 3;
constexpr unsigned kGauge = 4;
constexpr std::uint64_t kMaxBytes = 12;

void require(bool holds, const char* otherwise) {
  if (!holds) sim::fail(otherwise);
}

// A queue, and what has become of each message.
class Books {
 public:
  Books(std::uint64_t max_count, Overflow overflow, Serving serving = {})
      : max_count_(max_count),
        by_arrival_(!serving.by_priority && !serving.by_turns),
        queue(
            {.max_count = max_count, .max_bytes = kMaxBytes, .overflow = overflow},
            [this](Parcel&& lost, DropReason) { lose(lost.id()); }, serving) {
    for (unsigned flow = 0; flow < kFlows; ++flow) flows_.push_back(open(flow));
  }

  Flows::Flow open(unsigned flow) {
    return queue.flow(std::string(1, static_cast<char>('a' + flow)),
                      {.priority = flow >= kHigh ? 1 : 0, .keep_latest = flow == kGauge});
  }

  bool push(unsigned flow) { return push(flows_[flow], flow); }
  bool push(Flows::Flow& handle, unsigned flow) {
    const std::size_t id = messages_.size();
    messages_.push_back({flow, 1 + sim::random(3), caller()});
    pushing_[caller()] = flow;
    const bool accepted = handle.push(Parcel(id), messages_[id].bytes).accepted();
    pushing_[caller()] = kHigh;
    messages_[id].accepted = accepted;
    return accepted;
  }
  void push_into_passing_flow() {
    Flows::Flow handle = open(kFlows);
    push(handle, kFlows);
  }

  bool pop() {
    const std::optional<Parcel> parcel = queue.try_pop();
    if (parcel) deliver(parcel->id());
    return parcel.has_value();
  }
  bool wait() {
    PopResult<Parcel> parcel = queue.pop();
    if (parcel) deliver(parcel->id());
    return static_cast<bool>(parcel);
  }
  void take_and_commit_some() {
    order_is_known_ = false;
    auto batch = queue.take({.max_count = 2});
    const std::size_t count = std::min<std::size_t>(sim::random(2), batch.size());
    if (count > 0) deliver(batch[0].id());
    batch.commit(count);
  }

  // After any race the queue is exact again: its next victim is the right one, and nothing is
  // hidden.
  void check_at_rest() {
    at_rest_ = true;
    if (!queue.closed()) {
      queue.set_limits({.max_count = queue.size() / 2, .overflow = Overflow::kDropOldest});
    }
    while (pop()) {
    }
    std::uint64_t accepted = 0;
    for (const Message& each : messages_) {
      require(each.gone == each.accepted, "a message was lost, or came from a refused push");
      accepted += each.accepted ? 1 : 0;
    }
    const Stats stats = queue.stats();
    require(stats.count == 0 && stats.bytes == 0, "credit was lost");
    require(stats.accepted == accepted && accepted == stats.delivered + stats.evicted,
            "the totals are wrong");
    for (const auto& flow : flows_) require(flow.stats().count == 0, "a flow's counts are wrong");
  }

  // Each other thread may have removed two messages that it has yet to report.
  void check_limits() const {
    require(held([](const Message&) { return true; }) <= max_count_ + 2 * (sim::kMaxThreads - 1),
            "the limit was passed");
    require(queue.stats().count <= max_count_ && queue.stats().bytes <= kMaxBytes,
            "the statistics are past the limit");
  }

  bool alone = true;  // Outside the threads.

 private:
  struct Message {
    unsigned flow = 0;
    std::uint64_t bytes = 0;
    unsigned thread = 0;
    bool accepted = false;
    bool gone = false;
  };

  [[nodiscard]] unsigned caller() const { return alone ? sim::kMaxThreads : sim::thread_index(); }

  [[nodiscard]] std::uint64_t held(auto wanted) const {
    return static_cast<std::uint64_t>(std::ranges::count_if(
        messages_, [&](const Message& m) { return m.accepted && !m.gone && wanted(m); }));
  }

  void remove(std::size_t id) {
    require(id != 0 && !std::exchange(messages_[id].gone, true), "a message came out twice");
  }

  void deliver(std::size_t id) {
    remove(id);
    if (messages_[id].flow == kGauge || !by_arrival_ || !order_is_known_) return;
    require(std::exchange(last_seen_[caller()][messages_[id].thread], id) < id,
            "one thread's pushes changed order");
  }

  void lose(std::size_t id) {
    const unsigned flow = messages_[id].flow;
    require(flow < kHigh || pushing_[caller()] >= kHigh, "a push evicted a higher priority");
    const auto in = [&](unsigned which) {
      return held([=](const Message& m) { return m.flow == which; });
    };
    for (unsigned low = 0; at_rest_ && low < kHigh; ++low) {
      require(in(low) <= (flow < kHigh ? in(flow) : 0), "the victim is wrong at rest");
    }
    remove(id);
  }

  const std::uint64_t max_count_;
  const bool by_arrival_;
  bool order_is_known_ = true;
  bool at_rest_ = false;
  std::vector<Message> messages_{1};
  std::array<unsigned, sim::kMaxThreads + 1> pushing_{kHigh, kHigh, kHigh, kHigh, kHigh};
  std::array<std::array<std::size_t, sim::kMaxThreads + 1>, sim::kMaxThreads + 1> last_seen_{};
  std::vector<Flows::Flow> flows_;

 public:
  Flows queue;
};

class FlowScenario : public sim::Scenario {
 public:
  explicit FlowScenario(std::uint64_t max_count, Overflow overflow = Overflow::kDropOldest,
                        Serving serving = {})
      : books_(max_count, overflow, serving) {}
  void thread(unsigned index) final {
    books_.alone = false;
    run(index);
  }
  void check() final {
    books_.alone = true;
    books_.check_at_rest();
  }

 protected:
  virtual void run(unsigned index) = 0;
  Books books_;
};

class Racing final : public FlowScenario {
 public:
  Racing()
      : FlowScenario(2 + sim::random(5), Overflow::kDropOldest,
                     {sim::random(5) == 0, sim::random(5) == 0}) {}

 private:
  void run(unsigned /*index*/) override {
    for (unsigned calls = 0; calls < 4; ++calls) {
      const unsigned choice = sim::random(with_upkeep_ ? 14 : 9);
      if (choice < 6) books_.push(sim::random(kFlows));
      if (choice >= 6 && choice < 9) books_.pop();
      if (choice == 9 || choice == 10) books_.take_and_commit_some();
      if (choice == 11) books_.push_into_passing_flow();
      if (choice == 12) books_.queue.shrink();
      if (choice == 13) books_.check_limits();
    }
  }

  const bool with_upkeep_ = sim::random(2) == 0;
};

// Each thread pops only after its own push, so there is always a message for it.
class NeverFalselyEmpty final : public FlowScenario {
 public:
  NeverFalselyEmpty() : FlowScenario(16, Overflow::kGrow) {}

 private:
  void run(unsigned index) override {
    if (index > 2) return;
    for (unsigned rounds = 0; rounds < 3; ++rounds) {
      books_.push(one_flow_ ? 2 : sim::random(kGauge));
      if (index == 0 || one_flow_) require(books_.pop(), "a pop missed a push that came before it");
    }
  }

  // With several flows, a second consumer may take the message that the first is about to find.
  const bool one_flow_ = sim::random(3) > 0;
};

// A lost wake-up is a deadlock.
class Waiting final : public FlowScenario {
 public:
  Waiting() : FlowScenario(1 + sim::random(2), Overflow::kBlock) {}

 private:
  void run(unsigned index) override {
    if (index >= 2) {
      while (books_.wait()) {
      }
      return require(books_.queue.closed() && !books_.pop(), "it was not drained");
    }
    for (unsigned pushes = 0; pushes < 2; ++pushes) books_.push(sim::random(kFlows));
    if (++finished_ == closer_) books_.queue.close();
  }

  const unsigned closer_ = 1 + sim::random(2);
  unsigned finished_ = 0;
};

enum class Stopped { kPush, kEvictingPush, kReplacingPush, kPop };

// While thread 0 is stopped, thread 1 must get its messages through, in every flow.
class OneStops final : public FlowScenario {
 public:
  OneStops(Stopped call, unsigned step, bool& reached)
      : FlowScenario(4), call_(call), step_(step), reached_(reached) {}

 private:
  void run(unsigned index) override {
    if (index == 0) {
      books_.push(call_ == Stopped::kReplacingPush ? kGauge : 2);
      for (unsigned i = 0; call_ == Stopped::kEvictingPush && i < 4; ++i) books_.push(i % kHigh);
      sim::full_fence();
      sim::stop_after(step_);
      call_ == Stopped::kPop
          ? books_.pop()
          : books_.push(call_ == Stopped::kReplacingPush ? kGauge : sim::random(kGauge));
      reached_ = sim::cancel_stop() || reached_;
    } else if (index == 1) {
      sim::wait_until_stopped();
      sim::full_fence();
      for (unsigned i = 0; i < 5; ++i) require(books_.push(kHigh), "a push made no room");
      while (books_.pop()) {
      }
      for (unsigned flow = 0; flow < kFlows; ++flow) {
        require(books_.push(flow) && books_.pop(), "a message did not get through");
      }
      sim::resume_stopped();
    }
  }

  const Stopped call_;
  const unsigned step_;
  bool& reached_;
};

template <class Scenario>
void expect_no_failure(std::uint64_t executions) {
  const std::string report = report_of(sim::explore(search_of(executions), [] {
    ModelSync::choose_machine();
    return std::make_unique<Scenario>();
  }));
  EXPECT_TRUE(report.empty()) << report;
}

TEST(FlowChecks, RacesLoseNothingKeepOrderAndLeaveTheQueueExact) {
  expect_no_failure<Racing>(1600);
}
TEST(FlowChecks, APopSeesEachPushBeforeIt) { expect_no_failure<NeverFalselyEmpty>(1200); }
TEST(FlowChecks, NoWakeUpIsLost) { expect_no_failure<Waiting>(600); }

TEST(FlowChecks, AThreadStoppedAtAnyStepOfAPushOrPopStopsNoOther) {
  for (const Stopped call :
       {Stopped::kPush, Stopped::kEvictingPush, Stopped::kReplacingPush, Stopped::kPop}) {
    unsigned step = 0;
    for (bool reached = true; std::exchange(reached, false); ++step) {
      sim::Search search = search_of(2);
      search.first_seed += step * search.seeds;
      const std::string report = report_of(
          sim::explore(search, [&] { return std::make_unique<OneStops>(call, step, reached); }));
      ASSERT_TRUE(report.empty()) << report << "\ncall " << static_cast<int>(call) << ", step "
                                  << step;
    }
    EXPECT_GT(step, 30U);
  }
}

}  // namespace
}  // namespace weir::test
