// With one producer and one call at a time, a RecordQueue answers as a queue of strings does.
#include <chrono>
#include <random>
#include <stdexcept>
#include <utility>

#include "tests/engine/records/helpers.h"
#include "weir/lane_queue.h"
#include "weir/queue.h"

namespace weir::test {
namespace {

using Losses = std::vector<std::pair<std::string, DropReason>>;

template <class Strings>
class Twins {
 public:
  explicit Twins(unsigned seed, bool has_deadlines)
      : random_(seed),
        largest_(std::size_t{8} << below(12)),
        has_deadlines_(has_deadlines),
        records_({.clock = &clock_},
                 [this](Bytes lost, DropReason why) { lost_.emplace_back(text_of(lost), why); }),
        strings_({.clock = &clock_}, [this](std::string&& lost, DropReason why) {
          expected_lost_.emplace_back(std::move(lost), why);
        }) {
    set_limits();
  }

  void step() {
    const std::size_t choice = below(100);
    if (choice < 55) {
      push();
    } else if (choice < 85) {
      ASSERT_EQ(get(records_), strings_.try_pop());
    } else if (choice < 90) {
      take();
    } else if (choice < 94) {
      push_and_throw();
    } else if (choice < 98) {
      clock_.advance(std::chrono::seconds(1));
      ASSERT_EQ(records_.expire(), strings_.expire());
    } else {
      choice == 98 ? records_.shrink() : set_limits();
    }
    compare();
  }

 private:
  std::size_t below(std::size_t end) { return random_() % end; }

  void set_limits() {
    Limits limits{.overflow = static_cast<Overflow>(below(5))};
    if (below(2) == 0) limits.max_count = below(200);
    if (below(4) != 0) limits.max_bytes = below(40 * largest_);
    records_.set_limits(limits);
    strings_.set_limits(limits);
  }

  void push() {
    std::string text(below(8) == 0 ? 0 : below(largest_), static_cast<char>(random_()));
    if (!text.empty()) text[below(text.size())] = static_cast<char>(random_());
    Expiry expiry;
    if (has_deadlines_ && below(2) == 0) expiry.ttl = std::chrono::seconds(1 + below(4));
    ASSERT_EQ(put(records_, text, expiry), strings_.try_push(text, text.size(), expiry).status);
  }

  // Only where it needs nothing removed, which could not be undone.
  void push_and_throw() {
    const std::size_t size = below(largest_);
    const Limits limits = records_.limits();
    const Stats now = records_.stats();
    if (now.count >= limits.max_count.value_or(kLargestLimit) ||
        now.bytes + size > limits.max_bytes.value_or(kLargestLimit)) {
      return;
    }
    const auto fill = [](Room room) {
      std::memset(room.data(), '!', room.size());
      throw std::runtime_error("on purpose");
    };
    ASSERT_THROW(records_.try_push(size, fill), std::runtime_error);
  }

  void take() {
    const Budget budget{.max_count = below(10), .max_bytes = below(5 * largest_)};
    auto batch = records_.take(budget);
    auto expected = strings_.take(budget);
    ASSERT_EQ(batch.size(), expected.size());
    for (std::size_t i = 0; i < batch.size(); ++i) ASSERT_EQ(text_of(batch[i]), expected[i]);
    const std::size_t sent = below(batch.size() + 1);
    batch.commit(sent);
    expected.commit(sent);
  }

  void compare() {
    ASSERT_EQ(std::exchange(lost_, {}), std::exchange(expected_lost_, {}));
    const Stats got = records_.stats();
    const Stats expected = strings_.stats();
    for (const auto member :
         {&Stats::count, &Stats::bytes, &Stats::accepted, &Stats::delivered, &Stats::evicted,
          &Stats::expired, &Stats::rejected, &Stats::accepted_bytes, &Stats::delivered_bytes}) {
      ASSERT_EQ(got.*member, expected.*member);
    }
    ASSERT_EQ(records_.size(), strings_.size());
    const MessageInfo none{.bytes = kLargestLimit};
    ASSERT_EQ(records_.front().value_or(none).bytes, strings_.front().value_or(none).bytes);
  }

  std::mt19937 random_;
  const std::size_t largest_;
  const bool has_deadlines_;
  ManualClock clock_;
  Losses lost_;
  Losses expected_lost_;
  RecordQueue records_;
  Strings strings_;
};

template <class Strings>
void compare_with(bool has_deadlines) {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    Twins<Strings> twins(seed, has_deadlines);
    for (int step = 0; step < 1000; ++step) {
      ASSERT_NO_FATAL_FAILURE(twins.step()) << "seed " << seed << ", step " << step;
    }
  }
}

TEST(RecordProperties, AnswersAsQueue) { compare_with<Queue<std::string>>(false); }

// Lanes look for overdue messages again after each eviction, which Queue does not.
TEST(RecordProperties, ExpiresAsLaneQueue) { compare_with<LaneQueue<std::string>>(true); }

}  // namespace
}  // namespace weir::test
