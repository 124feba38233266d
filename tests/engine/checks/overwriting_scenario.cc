// The two places where a reader checks afterwards that what it read was not being overwritten. In
// the whole queue that check is a seq_cst load, which Relacy never lets run early; here it is one
// that can, as on ARM64.
#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/scenarios.h"
#include "weir/internal/calls/rule_book.h"
#include "weir/internal/chain/node.h"

namespace weir::test {
namespace {

class Overwriting final : public sim::Scenario {
 public:
  Overwriting() { node_.link(1); }

  void thread(unsigned index) override {
    if (index == 0) {
      generation_.store(1, internal::kRelaxed);
      if (rules_not_node_) {
        book_.write(false, {{1, 1}, Overflow::kGrow}, 1);
      } else {
        node_.write({1, 1}, 1, TimePoint(Duration(1)));
      }
    } else if (saw_new_value() && generation_.load(internal::kRelaxed) == 0) {
      sim::fail("a reader saw a new value, and then the old generation");
    }
  }
  void check() override {}

 private:
  bool saw_new_value() {
    if (!rules_not_node_) {
      switch (sim::random(4)) {
        case 0:
          return node_.level().low_bytes == 1;
        case 1:
          return node_.previous() == 1;
        case 2:
          return node_.deadline() == TimePoint(Duration(1));
        default:
          return node_.next() == internal::kNoNode;
      }
    }
    if (sim::random(4) == 0) return book_.edition(false) == 1;
    const internal::Rules rules = book_.read(false);
    return rules.limit.count == 1 || rules.limit.bytes == 1 || rules.overflow == Overflow::kGrow;
  }

  const bool rules_not_node_ = sim::random(2) == 0;
  ModelAtomic<int> generation_{0};
  internal::NodeHeader<ModelSync> node_;
  internal::RuleBook<ModelSync> book_{{}};
};

}  // namespace

std::unique_ptr<sim::Scenario> overwriting_under_readers() {
  return std::make_unique<Overwriting>();
}

}  // namespace weir::test
