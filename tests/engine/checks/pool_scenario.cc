#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/scenarios.h"
#include "weir/internal/pool_ledger.h"

namespace weir::test {
namespace {

class PoolTraffic final : public sim::Scenario {
 public:
  void thread(unsigned index) override {
    if (index == 0) sim::stop_after(sim::random(60));
    for (unsigned call = 0; call < 16; ++call) {
      // The model lets a relaxed load stay stale for ever, which no machine does.
      sim::full_fence();
      if (held_ >= kCharge && sim::random(4) == 0) {
        held_ -= kCharge;
        ledger_.credit(ledger_.account(), kCharge);
      } else if (ledger_.try_charge(ledger_.account(), kCharge)) {
        held_ += kCharge;
      }
      if (held_ > kLevel + sim::kMaxThreads * (kQuantum + kCharge))
        sim::fail("the pool overshot its bound");
    }
    if (index == 0) {
      sim::cancel_stop();
    } else if (++finished_ == sim::kMaxThreads - 1) {
      sim::resume_stopped();
    }
  }

  void check() override {
    if (ledger_.used() != held_) sim::fail("the pool's books are wrong at rest");
    ledger_.credit(ledger_.account(), static_cast<std::uint64_t>(held_));
    if (!ledger_.try_charge(ledger_.account(), kLevel)) sim::fail("an empty pool refused");
  }

 private:
  static constexpr std::int64_t kLevel = 20;
  static constexpr std::int64_t kQuantum = 3;
  static constexpr std::int64_t kCharge = 2;

  internal::PoolLedger<ModelSync> ledger_{kLevel, 10, kQuantum};
  std::int64_t held_ = 0;
  unsigned finished_ = 0;
};

}  // namespace

std::unique_ptr<sim::Scenario> pool_traffic() { return std::make_unique<PoolTraffic>(); }

}  // namespace weir::test
