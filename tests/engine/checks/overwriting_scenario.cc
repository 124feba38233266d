// The two places where a reader checks afterwards that what it read was not being overwritten. In
// the whole queue that check is a seq_cst load, which Relacy never lets run early; here it is one
// that can, as on ARM64.
#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/scenarios.h"
#include "weir/internal/node.h"
#include "weir/internal/rules.h"

namespace weir::test {
namespace {

class Overwriting final : public sim::Scenario {
 public:
  void thread(unsigned index) override {
    if (index == 0) {
      generation_.store(1, internal::kRelaxed);
      if (rules_not_node_) {
        book_.write(0, {{1, 1}, Overflow::kGrow}, 1);
      } else {
        node_.stamp({1}, {1, 1});
      }
    } else if (saw_new_value() && generation_.load(internal::kRelaxed) == 0) {
      sim::fail("a reader saw a new value, and then the old generation");
    }
  }
  void check() override {}

 private:
  bool saw_new_value() {
    if (!rules_not_node_) {
      const internal::ByteTotal total = node_.total();
      return total.low == 1 || total.high == 1;
    }
    if (sim::random(4) == 0) return book_.changes({0}) == 1;
    const internal::Rules rules = book_.read({0});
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
