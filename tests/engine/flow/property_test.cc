// Seeded calls on a FlowQueue, each checked against plain lists that are searched from end to end.
#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <random>
#include <string>

#include "tests/engine/queue/helpers.h"
#include "weir/flow_queue.h"

namespace weir::test {
namespace {

using internal::Level;

struct TinySync : internal::NativeSync {
  static constexpr std::uint64_t kMostCells = 2;
};

struct Message {
  int id = 0;
  std::size_t flow = 0;
  std::uint64_t bytes = 0;
  int place = 0;   // In the order of arrival.
  int ticket = 0;  // In the order of lending, or 0.
};

// Where the rule allows several victims, the model takes the queue's word for which.
template <class Sync>
class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed) {
    for (std::size_t i = 0, count = 1 + pick(pick(3) == 0 ? 90 : 8); i < count; ++i) {
      const FlowOptions options{static_cast<int>(pick(3)) - 1,
                                static_cast<std::int64_t>(1 + pick(3)), pick(5) == 0};
      flows_.push_back({queue_.flow(std::to_string(i), options), options});
    }
    set_limits();
  }

  void run() {
    for (int calls = 0; calls < 300 && !testing::Test::HasFailure(); ++calls) {
      const std::uint64_t choice = pick(100);
      choice < 64   ? push()
      : choice < 78 ? pop()
      : choice < 85 ? take()
      : choice < 96 ? end_batch()
      : choice < 98 ? set_limits()
                    : queue_.shrink();
      EXPECT_THAT(losses_, IsEmpty()) << "a loss that the rule does not call for";
      check_stats();
    }
  }

 private:
  using QueueType = FlowQueue<int, Sync>;
  struct ModelFlow {
    typename QueueType::Flow handle;
    FlowOptions options;
    Stats stats{};
    int newest = 0;
  };
  struct Loan {
    typename QueueType::BatchType batch;
    std::deque<Message> messages;
  };
  using Place = std::list<Message>::iterator;

  std::uint64_t pick(std::uint64_t below) { return random_() % below; }
  int priority_of(const Message& message) const { return flows_[message.flow].options.priority; }

  Level used() const {
    Level sum;
    for (const Message& each : queued_) sum += {1, each.bytes};
    for (const Loan& loan : loans_) {
      for (const Message& each : loan.messages) sum += {1, each.bytes};
    }
    return sum;
  }

  // Given back first, and then by the order of serving.
  Place first_of(auto wanted) {
    const auto rank = [&](const Message& m) {
      return m.ticket != 0 ? std::tuple(0, 0, m.ticket)
                           : std::tuple(1, by_priority_ ? -priority_of(m) : 0, m.place);
    };
    auto first = queued_.end();
    for (auto each = queued_.begin(); each != queued_.end(); ++each) {
      if (wanted(*each) && (first == queued_.end() || rank(*each) < rank(*first))) first = each;
    }
    return first;
  }
  Place first() {
    return first_of([](const Message&) { return true; });
  }

  void expect_evicted(const Message& message) {
    ASSERT_FALSE(losses_.empty());
    EXPECT_EQ(losses_.front(), std::pair(message.id, DropReason::kEvicted));
    losses_.erase(losses_.begin());
    ++flows_[message.flow].stats.evicted;
    flows_[message.flow].stats.evicted_bytes += message.bytes;
  }

  void evict(Level lacking, auto in_reach) {
    ASSERT_FALSE(losses_.empty());
    const auto lost = first_of([&](const Message& m) { return m.id == losses_.front().first; });
    ASSERT_TRUE(lost != queued_.end() && in_reach(*lost));
    EXPECT_EQ(first_of([&](const Message& m) { return m.flow == lost->flow; })->id, lost->id);
    std::map<std::size_t, std::int64_t> held;
    for (const Message& each : queued_) {
      if (!in_reach(each)) continue;
      EXPECT_GE(priority_of(each), priority_of(*lost));
      if (priority_of(each) == priority_of(*lost))
        held[each.flow] += lacking.count > 0 ? 1 : static_cast<std::int64_t>(each.bytes);
    }
    for (const auto& [flow, amount] : held) {
      EXPECT_LE(amount * flows_[lost->flow].options.weight,
                held.at(lost->flow) * flows_[flow].options.weight);
    }
    expect_evicted(*lost);
    queued_.erase(lost);
  }

  PushStatus admit(Level cost, auto in_reach) {
    if (cost == Level{} || rules_.overflow == Overflow::kGrow) return PushStatus::kAccepted;
    const auto lacking = [&] {
      const Level excess = (used() + cost).beyond(rules_.limit);
      return Level{cost.count != 0 ? excess.count : 0, excess.bytes};
    };
    Level evictable;
    for (const Message& each : queued_) {
      if (rules_.evicts() && in_reach(each)) evictable += {1, each.bytes};
    }
    if (!lacking().is_within(evictable)) return internal::refusal_for(lacking());
    while (lacking() != Level{} && !testing::Test::HasFailure()) evict(lacking(), in_reach);
    return PushStatus::kAccepted;
  }

  void push() {
    Message message{.id = ++ids_, .flow = pick(flows_.size()), .bytes = pick(pick(8) ? 12 : 90)};
    message.place = message.id;
    ModelFlow& flow = flows_[message.flow];
    const PushStatus answer = flow.handle.try_push(message.id, message.bytes).status;
    const auto old = first_of(
        [&](const Message& m) { return flow.options.keep_latest && m.flow == message.flow; });
    const bool replaces = old != queued_.end();
    const auto in_reach = [&](const Message& m) {
      return priority_of(m) <= flow.options.priority && !(replaces && m.flow == message.flow);
    };
    const Level cost = Level{1, message.bytes}.beyond(replaces ? Level{1, old->bytes} : Level{});
    ASSERT_EQ(answer,
              rules_.is_too_large(message.bytes) ? PushStatus::kTooLarge : admit(cost, in_reach));
    if (answer != PushStatus::kAccepted) {
      ++flow.stats.rejected;
      if (rules_.overflow != Overflow::kDropIncoming) return;
      EXPECT_EQ(std::exchange(losses_, {}), (Losses{{message.id, DropReason::kRefused}}));
      return;
    }
    ++flow.stats.accepted;
    flow.stats.accepted_bytes += message.bytes;
    flow.newest = message.id;
    if (!replaces) return queued_.push_back(message);
    expect_evicted(*old);
    *old = {message.id, message.flow, message.bytes, old->place, old->ticket};
  }

  void deliver(const Message& message) {
    ++flows_[message.flow].stats.delivered;
    flows_[message.flow].stats.delivered_bytes += message.bytes;
  }

  void pop() {
    const auto expected = first();
    ASSERT_EQ(queue_.front().has_value(), expected != queued_.end());
    if (expected == queued_.end()) {
      EXPECT_EQ(queue_.try_pop(), std::nullopt);
      return;
    }
    EXPECT_EQ(queue_.front()->bytes, expected->bytes);
    EXPECT_EQ(queue_.try_pop(), expected->id);
    deliver(*expected);
    queued_.erase(expected);
  }

  void take() {
    const std::uint64_t most = 1 + pick(6);
    Loan loan{queue_.take({.max_count = most}), {}};
    ASSERT_EQ(loan.batch.size(), std::min<std::size_t>(most, queued_.size()));
    for (const int id : loan.batch) {
      const auto expected = first();
      EXPECT_EQ(id, expected->id);
      if (expected->ticket == 0) expected->ticket = ++tickets_;
      loan.messages.push_back(*expected);
      queued_.erase(expected);
    }
    loans_.push_back(std::move(loan));
  }

  // Commits some of a batch, and gives back the rest.
  void end_batch() {
    if (loans_.empty()) return;
    const auto loan = std::next(loans_.begin(), static_cast<std::ptrdiff_t>(pick(loans_.size())));
    const std::size_t committed = pick(2) * pick(loan->messages.size() + 1);
    loan->batch.commit(committed);
    loan->batch.give_back();
    for (std::size_t i = 0; i < loan->messages.size(); ++i) {
      const Message& each = loan->messages[i];
      const ModelFlow& flow = flows_[each.flow];
      const bool superseded = flow.options.keep_latest && flow.newest != each.id;
      i < committed ? deliver(each) : superseded ? expect_evicted(each) : queued_.push_back(each);
    }
    loans_.erase(loan);
  }

  void set_limits() {
    Limits limits{.overflow = pick(3) ? Overflow::kDropOldest : static_cast<Overflow>(pick(5))};
    if (pick(3) != 0) limits.max_count = pick(40);
    if (pick(3) != 0) limits.max_bytes = pick(250);
    queue_.set_limits(limits);
    rules_ = internal::Rules::from(limits);
    while (rules_.evicts() && !used().is_within(rules_.limit) && !queued_.empty() &&
           !testing::Test::HasFailure()) {
      evict(used().beyond(rules_.limit), [](const Message&) { return true; });
    }
  }

  static auto counters(const Stats& s) {
    return std::tuple(s.accepted, s.accepted_bytes, s.delivered, s.delivered_bytes, s.evicted,
                      s.evicted_bytes, s.rejected);
  }

  void check_stats() {
    Stats sum;
    for (const ModelFlow& flow : flows_) sum += flow.stats;
    const Stats total = queue_.stats();
    EXPECT_EQ(counters(total), counters(sum));
    EXPECT_EQ((Level{total.count, total.bytes}), used());
    EXPECT_EQ(queue_.size(), used().count);
    const ModelFlow& flow = flows_[pick(flows_.size())];
    const Stats own = flow.handle.stats();
    EXPECT_EQ(counters(own), counters(flow.stats));
    EXPECT_EQ(own.bytes, own.accepted_bytes - own.delivered_bytes - own.evicted_bytes);
  }

  std::mt19937 random_;
  const bool by_priority_ = pick(3) == 0;
  Losses losses_;
  QueueType queue_{Options{}, into(losses_), {.by_priority = by_priority_}};
  std::vector<ModelFlow> flows_;
  std::list<Loan> loans_;
  std::list<Message> queued_;
  internal::Rules rules_;
  int ids_ = 0;
  int tickets_ = 0;
};

TEST(FlowProperties, EveryCallAgreesWithTheModel) {
  for (unsigned seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    seed % 2 == 0 ? Trial<internal::NativeSync>(seed).run() : Trial<TinySync>(seed).run();
  }
}

}  // namespace
}  // namespace weir::test
