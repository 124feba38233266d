#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/scenarios.h"
#include "weir/internal/budget/striped_budget.h"

namespace weir::test {
namespace {

using internal::Load;

class BudgetTraffic final : public sim::Scenario {
 public:
  void thread(unsigned index) override {
    if (index == 0) sim::stop_after(sim::random(120));
    if (index > 0 && in_turn_) {
      sim::wait_until_stopped();
      while (finished_ + 1 < index) sim::yield();
      sim::full_fence();
    }
    for (unsigned calls = 0; calls < 10; ++calls) call(index > 0 && in_turn_);
    sim::full_fence();
    if (index == 0) {
      sim::cancel_stop();
    } else if (++finished_ == sim::kMaxThreads - 1) {
      sim::resume_stopped();
    }
  }

  void check() override {
    if (budget_.used() != held_) sim::fail("the books are wrong at rest");
    if (budget_.try_charge(kLimit - held_) != PushStatus::kAccepted) sim::fail("credit was lost");
  }

 private:
  static constexpr Load kLimit{20, 40};
  static constexpr Load kCost{1, 2};
  // A lot, or a full purse and one more refund.
  static constexpr std::uint64_t kMostStrandedMessages = 2 * ModelSync::kMaxLotMessages + 2;

  void call(bool alone) {
    if (kCost.is_within(held_) && sim::random(5) == 0) {
      held_ = held_ - kCost;
      budget_.refund(kCost);
    } else if (budget_.try_charge(kCost) == PushStatus::kAccepted) {
      held_ += kCost;
      if (!held_.is_within(kLimit)) sim::fail("the limit was passed");
    } else if (alone && held_.count + kMostStrandedMessages < kLimit.count) {
      sim::fail("a stopped thread has stranded more than its own call holds");
    }
  }

  const bool in_turn_ = sim::random(2) == 0;
  internal::StripedBudget<ModelSync> budget_{kLimit, 2 * kCost.bytes};
  Load held_;
  unsigned finished_ = 0;
};

}  // namespace

std::unique_ptr<sim::Scenario> pool_traffic() { return std::make_unique<BudgetTraffic>(); }

}  // namespace weir::test
