// With one call at a time, a LaneQueue's answers are exact, whichever lanes hold its credit.
#include <deque>

#include "tests/engine/queue/helpers.h"
#include "tests/engine/queue/seeded.h"
#include "weir/lane_queue.h"

namespace weir::test {
namespace {

class AuditedLanes {
 public:
  AuditedLanes() {
    for (std::size_t i = 0; i < lanes_.size(); ++i) producers_.push_back(queue_.producer());
  }

  void step() {
    const std::uint64_t choice = below(100);
    if (choice < pushing_) {
      push(below(2) == 0 ? 0 : below(lanes_.size()));
    } else if (choice < 90) {
      const std::optional<Message> message = queue_.try_pop();
      RC_ASSERT(message.has_value() == (held_.count > batch_.size()));
      if (message) remove(*message);
    } else if (choice < 96) {
      borrow();
    } else if (choice < 98) {
      queue_.shrink();
    } else if (batch_.empty()) {
      limits_ = random_limits();
      queue_.set_limits(limits_);
      RC_ASSERT(limits_.overflow != Overflow::kDropOldest || held_.is_within(limit()));
    }
    peak_ = peak_.at_least(held_);
    if (below(8) > 0) return;
    const Stats stats = queue_.stats();
    RC_ASSERT((std::vector{stats.count, stats.bytes, queue_.size(), stats.accepted}) ==
              (std::vector{held_.count, held_.bytes, held_.count, accepted_}));
    const Level sampled{stats.peak_count, stats.peak_bytes};
    RC_ASSERT(held_.is_within(sampled) && sampled.is_within(peak_));
    RC_ASSERT(stats.accepted_bytes == stats.delivered_bytes + stats.evicted_bytes + stats.bytes);
  }

 private:
  using Level = internal::Level;
  struct Message {
    std::size_t lane;
    std::uint64_t id;
    std::uint64_t bytes;
  };

  static Limits random_limits() {
    Limits limits{.overflow = below(2) == 0 ? Overflow::kDropOldest : Overflow::kReject};
    if (below(4) > 0) limits.max_count = below(60);
    if (below(3) > 0) limits.max_bytes = below(300);
    return limits;
  }
  [[nodiscard]] Level limit() const { return internal::Rules::from(limits_).limit; }

  void push(std::size_t lane) {
    const Message message{lane, accepted_, below(10)};
    const Level cost{1, message.bytes};
    const Level lent = Level{batch_.size(), batch_.bytes()} + cost;
    const bool evicts = limits_.overflow == Overflow::kDropOldest;
    const Level decisive = evicts ? lent : held_ + cost;
    incoming_ = message;
    const PushStatus status = producers_[lane].try_push(message, message.bytes).status;
    incoming_.reset();
    RC_ASSERT((status == PushStatus::kAccepted) == decisive.is_within(limit()));
    if (status != PushStatus::kAccepted) {
      RC_ASSERT(evicts ||
                status == (cost.is_within(limit()) ? internal::refusal_for(decisive.beyond(limit()))
                                                   : PushStatus::kTooLarge));
      return;
    }
    ++accepted_;
    held_ += cost;
    lanes_[lane].push_back(message);
    RC_ASSERT(held_.is_within(limit()));
    RC_ASSERT_FALSE(evicted_needlessly_);
  }

  void borrow() {
    if (batch_.empty()) {
      batch_ = queue_.take({1 + below(8)});
      for (const Message& message : batch_) remove_oldest(message);
    } else if (below(2) == 0) {
      held_ = held_ - Level{batch_.size(), batch_.bytes()};
      batch_.commit();
    } else {
      for (std::size_t i = batch_.size(); i-- > 0;) lanes_[batch_[i].lane].push_front(batch_[i]);
      batch_.give_back();
    }
  }

  void remove_oldest(const Message& message) {
    auto& lane = lanes_[message.lane];
    out_of_order_ = out_of_order_ || lane.empty() || lane.front().id != message.id;
    if (!lane.empty()) lane.pop_front();
  }
  void remove(const Message& message) {
    remove_oldest(message);
    held_ = held_ - Level{1, message.bytes};
    RC_ASSERT_FALSE(out_of_order_);
  }

  // The sink must not throw, so it only takes notes.
  void lose(const Message& message) {
    const Level wanted = held_ + (incoming_ ? Level{1, incoming_->bytes} : Level{});
    evicted_needlessly_ = evicted_needlessly_ || wanted.is_within(limit());
    remove_oldest(message);
    held_ = held_ - Level{1, message.bytes};
  }

  const std::uint64_t pushing_ = 40 + below(45);
  Limits limits_ = random_limits();
  std::vector<std::deque<Message>> lanes_{1 + below(20)};
  Level held_;
  Level peak_;
  std::uint64_t accepted_ = 0;
  std::optional<Message> incoming_;
  bool evicted_needlessly_ = false;
  bool out_of_order_ = false;
  LaneQueue<Message> queue_{{limits_.max_count, limits_.max_bytes, limits_.overflow},
                            [this](Message&& message, DropReason) { lose(message); }};
  std::vector<LaneQueue<Message>::Producer> producers_;
  Batch<Message> batch_;
};

TEST(Property, LanesAreExactWithOneCallAtATime) {
  EXPECT_TRUE(holds_in_random_programs<AuditedLanes>());
}

}  // namespace
}  // namespace weir::test
