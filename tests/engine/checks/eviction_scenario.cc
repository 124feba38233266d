// Whom a call evicts if the queue has changed since that call found it full.
#include <memory>
#include <optional>

#include "tests/engine/checks/family_scenarios.h"
#include "weir/memory_pool.h"

namespace weir::test {
namespace {

class StoppedEviction final : public sim::Scenario {
 public:
  explicit StoppedEviction(const Halt& halt) : halt_(halt) {
    Limits limits{.overflow = Overflow::kDropOldest};
    // A pool takes its victim from the pushing shard, and set_limits() does not change a pool.
    const bool may_use_pool = halt.family != Family::kShards && halt.move == Move::kPush;
    const unsigned bound = sim::random(may_use_pool ? 4 : 2);
    if (bound == 0 || bound == 3) limits.max_count = kRoom;
    if (bound == 1) limits.max_bytes = kRoom;
    if (bound >= 2)
      pool_.emplace(PoolOptions{.capacity_bytes = (bound - 1) * kRoom, .back_pressure_level = 1});
    const auto lose = [](std::uint64_t id, DropReason /*reason*/) {
      if (id == kQuietMessage) sim::fail("the quiet producer lost its message");
    };
    queue_ = make_subject(halt.family, limits, lose, pool_ ? &*pool_ : nullptr, kProducers);
    for (unsigned producer = 0; producer < kProducers; ++producer) queue_->open_handle(producer);
  }

  void thread(unsigned index) override {
    if (index == 0) {
      flood(first_noisy_);
      sim::stop_after(halt_.step);
      halt_.move == Move::kPush
          ? push(sim::random(2) == 0 ? first_noisy_ : kNewcomer)
          : queue_->set_limits({.max_count = kRoom - 2, .overflow = Overflow::kDropOldest});
      if (sim::cancel_stop()) *halt_.reached = true;
    } else if (index == 1) {
      sim::wait_until_stopped();
      sim::full_fence();
      while (queue_->pop(false)) {
      }
      if (sim::random(4) == 0) lend_one();
      if (sim::random(4) > 0) push(kQuiet, kQuietMessage);
      if (sim::random(2) == 0) flood(2 - first_noisy_);
      sim::resume_stopped();
    }
  }
  void check() override { batch_.reset(); }

 private:
  static constexpr std::uint64_t kRoom = 16;
  // The noisy ones are 0 and 2, so that a search can meet either of them first.
  static constexpr unsigned kProducers = 4;
  static constexpr unsigned kQuiet = 1;
  static constexpr unsigned kNewcomer = 3;
  static constexpr std::uint64_t kQuietMessage = 2;

  void push(unsigned producer, std::uint64_t id = 1) {
    if (queue_->push({.id = id, .bytes = 1, .producer = producer}) != PushStatus::kAccepted)
      sim::fail("a push was refused, though there was room or a victim");
  }
  void flood(unsigned producer) {
    for (std::uint64_t i = 0; i < kRoom + 2; ++i) push(producer);
  }
  void lend_one() {
    push(2 - first_noisy_);
    batch_ = queue_->take(1, false);
  }

  const Halt halt_;
  const unsigned first_noisy_ = 2 * sim::random(2);
  std::optional<MemoryPool> pool_;
  std::unique_ptr<Subject> queue_;
  std::unique_ptr<Borrowed> batch_;
};

}  // namespace

std::unique_ptr<sim::Scenario> stopped_eviction(const Halt& halt) {
  return std::make_unique<StoppedEviction>(halt);
}

}  // namespace weir::test
