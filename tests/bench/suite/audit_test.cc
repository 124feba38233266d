// A queue cannot win a benchmark by breaking its contract.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

#include "bench/contenders/ports.h"
#include "bench/suites/queue/session.h"

namespace weir::bench {
namespace {

enum class Cheat { kNone, kLose, kDuplicate, kReplace, kReorder, kOverfill, kEvict, kMiscount };

// For one thread. It cheats on the fifth message, or when it is full.
struct Cheater {
  using Payload = WordPayload;

  Cheater(const Setup& setup, Cheat chosen) : limit(setup.max_count.value_or(0)), cheat(chosen) {}

  bool push(MessageId id) {
    if (queued.size() >= limit && cheat == Cheat::kEvict) {
      discard<Payload>(MessageId{queued.front()}, DropReason::kEvicted);
      queued.pop_front();
    }
    if (queued.size() >= limit + (cheat == Cheat::kOverfill ? 1 : 0)) {
      counts.rejected += cheat == Cheat::kMiscount ? 2 : 1;
      return false;
    }
    queued.push_back(id);
    if (++counts.accepted != 5) return true;
    if (cheat == Cheat::kLose) queued.pop_back();
    if (cheat == Cheat::kDuplicate) queued.push_back(id);
    if (cheat == Cheat::kReplace) queued[3] = id;
    if (cheat == Cheat::kReorder) std::swap(queued[3], queued[4]);
    return true;
  }

  struct Handle {
    Handle(Cheater& owner, const PortSpec& /*spec*/) : queue(owner) {}
    bool push(MessageId id, std::uint64_t /*bytes*/) { return queue.push(id); }
    bool pop(auto consume) {
      if (queue.queued.empty()) return false;
      consume(queue.queued.front());
      queue.queued.pop_front();
      ++queue.counts.delivered;
      return true;
    }
    Cheater& queue;
  };

  [[nodiscard]] OwnCounts own_counts() const { return counts; }

  std::uint64_t limit;
  Cheat cheat;
  std::deque<MessageId> queued;
  OwnCounts counts;
};

// Offers 12 messages at a limit of 10, and takes 6, before the audit.
template <Cheat kCheat>
std::string audit_of(Sample& sample, std::uint64_t pops = 6) {
  const Contender contender{
      .name = "cheater", .guarantees = {.role = Role::kPeer}, .make = [](const Setup& setup) {
        return make_subject<Cheater>(setup, kCheat);
      }};
  const Traffic traffic{.pattern = Pattern::kStream, .setup = {.max_count = 10}, .consumers = 1};
  Session session(traffic, contender, 1);
  session.producer(0).push(12, true);
  session.consumer(0).pop(pops);
  return std::string(session.finish(sample).message());
}

TEST(SessionAudit, PassesAnHonestQueueAndReportsItsAccounts) {
  Sample sample;
  EXPECT_EQ(audit_of<Cheat::kNone>(sample), "");
  EXPECT_EQ(sample.counters, (std::map<std::string, double>{{"offered", 12},
                                                            {"accepted", 10},
                                                            {"rejected", 2},
                                                            {"delivered", 6},
                                                            {"evicted", 0},
                                                            {"remaining", 4}}));
}

TEST(SessionAudit, CatchesEachCheat) {
  using testing::HasSubstr;
  Sample sample;
  EXPECT_THAT(audit_of<Cheat::kLose>(sample), HasSubstr("lost 1 of 11"));
  EXPECT_THAT(audit_of<Cheat::kDuplicate>(sample), HasSubstr("9 went in and 10 came out"));
  EXPECT_THAT(audit_of<Cheat::kReplace>(sample), HasSubstr("not the ones that went in"));
  EXPECT_THAT(audit_of<Cheat::kReorder>(sample), HasSubstr("reordered 1"));
  EXPECT_THAT(audit_of<Cheat::kReorder>(sample, 0), HasSubstr("reordered 1"));
  EXPECT_THAT(audit_of<Cheat::kOverfill>(sample, 0), HasSubstr("above its limits, with 11"));
  EXPECT_THAT(audit_of<Cheat::kEvict>(sample), HasSubstr("did not follow reject"));
  EXPECT_THAT(audit_of<Cheat::kMiscount>(sample), HasSubstr("its statistics say"));
}

}  // namespace
}  // namespace weir::bench
