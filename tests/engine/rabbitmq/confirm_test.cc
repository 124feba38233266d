#include <chrono>
#include <deque>
#include <map>
#include <random>
#include <stdexcept>

#include "rabbitmq/sequence_map.h"
#include "tests/engine/rabbitmq/helpers.h"
#include "weir/rabbitmq/confirm_window.h"
#include "weir/rabbitmq/duplicate_filter.h"

namespace weir::rabbitmq {
namespace {

using namespace std::chrono_literals;
using Settled = std::vector<Settlement>;

void admit_all(ConfirmWindow& window, std::initializer_list<const char*> ids) {
  for (const char* id : ids) EXPECT_TRUE(window.admit(id, 10).accepted());
}

TEST(ConfirmWindow, ConfirmingThroughTwoLeavesTheThird) {
  ConfirmWindow window;
  admit_all(window, {"a", "b", "c"});
  Settled settled;
  window.ack(2, true, settled);
  EXPECT_EQ(settled, (Settled{{"a", Fate::kConfirmed}, {"b", Fate::kConfirmed}}));
  EXPECT_EQ(window.pending(), 1U);
  EXPECT_EQ(window.pending_bytes(), 10U);
}

TEST(ConfirmWindow, EachPublicationEndsOnceInOneOfFourWays) {
  ManualClock clock;
  ConfirmWindow window({.timeout = 5s, .clock = &clock});
  admit_all(window, {"a", "b", "c", "d"});
  clock.advance(1s);
  admit_all(window, {"e"});
  Settled settled;
  EXPECT_TRUE(window.mark_returned("c"));
  EXPECT_FALSE(window.mark_returned("c"));
  window.nack(2, false, settled);
  window.ack(3, true, settled);
  EXPECT_EQ(window.next_deadline(), TimePoint(5s));
  clock.advance(4s);
  window.expire(settled);
  window.ack(4, false, settled);
  window.ack(2, false, settled);
  EXPECT_EQ(settled, (Settled{{"b", Fate::kRefused},
                              {"a", Fate::kConfirmed},
                              {"c", Fate::kReturned},
                              {"d", Fate::kUncertain}}));
  window.channel_lost(settled);
  EXPECT_EQ(settled.back(), (Settlement{"e", Fate::kUncertain}));
  EXPECT_EQ(window.admit("e", 10).sequence, 1U);
}

TEST(ConfirmWindow, BothLimitsAreExactAndARefusalTakesNoNumber) {
  ConfirmWindow window({.max_count = 2, .max_bytes = 100});
  EXPECT_EQ(window.admit("a", 101).status, PushStatus::kTooLarge);
  EXPECT_EQ(window.admit("a", 60).sequence, 1U);
  EXPECT_EQ(window.admit("b", 41).status, PushStatus::kByteLimit);
  EXPECT_EQ(window.admit("b", 40).sequence, 2U);
  EXPECT_EQ(window.admit("c", 0).status, PushStatus::kCountLimit);
  EXPECT_THROW(ConfirmWindow({.timeout = -1s}), std::invalid_argument);
}

TEST(DuplicateFilter, RemembersExactlyItsCapacity) {
  DuplicateFilter filter(2);
  EXPECT_TRUE(filter.first_time("a"));
  EXPECT_TRUE(filter.first_time("b"));
  EXPECT_FALSE(filter.first_time("a"));
  EXPECT_TRUE(filter.first_time("c"));
  EXPECT_EQ(filter.size(), 2U);
  EXPECT_FALSE(filter.first_time("b"));
  EXPECT_TRUE(filter.first_time("a"));
  filter.forget("c");
  EXPECT_TRUE(filter.first_time("c"));
  EXPECT_THROW(DuplicateFilter(0), std::invalid_argument);
}

// A publisher over a channel that loses publishes, loses confirms, and sometimes breaks.
class LossyChannel {
 public:
  LossyChannel(VirtualHost& host, const Clock& clock, unsigned seed)
      : publisher_(host.open_publisher()),
        window_({.max_count = 8, .timeout = 20ms, .clock = &clock}),
        random_(seed) {}

  void step(std::deque<std::string>& unsent) {
    Settled settled;
    const Admission admission =
        unsent.empty() ? Admission{PushStatus::kClosed} : window_.admit(unsent.front(), 1);
    if (admission.accepted()) {
      send(unsent.front(), admission.sequence, settled);
      unsent.pop_front();
    }
    if (one_in(100)) window_.channel_lost(settled);
    window_.expire(settled);
    for (Settlement& each : settled) {
      if (each.fate != Fate::kConfirmed) unsent.push_front(std::move(each.id));
    }
  }

  bool is_idle() const { return window_.pending() == 0; }

 private:
  bool one_in(unsigned n) { return random_() % n == 0; }

  void send(const std::string& id, std::uint64_t sequence, Settled& settled) {
    if (one_in(20)) return;
    const Confirm confirm = publisher_.send({.routing_key = "q", .id = id});
    if (one_in(5)) return;
    if (confirm.status == ConfirmStatus::kAck) return window_.ack(sequence, false, settled);
    window_.nack(sequence, false, settled);
  }

  Publisher publisher_;
  ConfirmWindow window_;
  std::mt19937 random_;
};

TEST(Retry, EveryIdIsProcessedExactlyOnceThoughConfirmsAreLost) {
  constexpr std::size_t kIds = 1000;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    ManualClock clock;
    VirtualHost host;
    must(host.declare_queue("q", {{"x-max-length", 5}, {"x-overflow", "reject-publish"}}));
    LossyChannel channel(host, clock, seed);
    std::deque<std::string> unsent;
    while (unsent.size() < kIds) unsent.push_back(std::to_string(unsent.size()));

    DuplicateFilter filter(200);
    std::map<std::string, int> processed;
    for (int step = 0; !unsent.empty() || !channel.is_idle() || host.stats("q")->ready > 0;
         ++step) {
      channel.step(unsent);
      clock.advance(1ms);
      if (step % 11 != 0) continue;
      for (const std::string& id : drain_ids(host, "q")) processed[id] += filter.first_time(id);
    }
    EXPECT_EQ(processed.size(), kIds);
    EXPECT_THAT(processed, ::testing::Each(::testing::Pair(::testing::_, 1)));
    EXPECT_GT(host.stats("q")->acked, kIds + 100) << "the retries made no duplicates to catch";
    EXPECT_GT(host.stats("q")->refused, 0U);
  }
}

TEST(SequenceMap, AgreesWithAnOrderedMap) {
  std::mt19937 random(1);
  internal::SequenceMap<std::uint64_t> map;
  std::map<std::uint64_t, std::uint64_t> reference;
  for (std::uint64_t step = 0; step < 20'000; ++step) {
    if (random() % 4 == 0) reference[map.append(step).number] = step;
    const std::uint64_t number =
        map.last_number() + 2 - random() % std::min(map.last_number() + 3, 90UL);
    const auto later = reference.upper_bound(number);
    const auto* const after = map.after(number);
    ASSERT_EQ(after != nullptr ? after->number : 0, later != reference.end() ? later->first : 0);
    auto* const slot = map.find(number);
    ASSERT_EQ(slot != nullptr, reference.contains(number));
    if (slot != nullptr) {
      ASSERT_EQ(map.take(*slot), reference.extract(number).mapped());
    }
    ASSERT_EQ(map.size(), reference.size());
  }
}

}  // namespace
}  // namespace weir::rabbitmq
