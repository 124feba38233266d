// Programs for single parts of the engine, whose races a whole queue meets too seldom.
#include <array>

#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/program.h"
#include "weir/internal/core/callers.h"
#include "weir/internal/platform/stack.h"

namespace weir::test {
namespace {

// Threads borrow the nodes of a stack of spares.
class SharedSpares final : public sim::Scenario {
 public:
  SharedSpares() {
    for (Node& node : nodes_) spares_.push(node);
  }

  void thread(unsigned /*index*/) override {
    for (unsigned turns = 0; turns < 4; ++turns) {
      sim::stall_after(sim::random(6));
      Node* const node = spares_.pop();
      if (node == nullptr) continue;
      sim::note_write(node, sim::Site::here());
      spares_.push(*node);
    }
  }
  void check() override {
    std::size_t left = 0;
    while (left <= nodes_.size() && spares_.pop() != nullptr) ++left;
    if (left != nodes_.size()) sim::fail("a node was lost, or is there twice");
  }

 private:
  struct Node {
    ModelAtomic<Node*> next_spare;
  };
  std::array<Node, 3> nodes_;
  internal::Stack<Node, ModelSync> spares_;
};

// Threads come and go until the table of their records has grown, and no two share a record.
class ManyCallers final : public sim::Scenario {
 public:
  ManyCallers() { ModelSync::choose_machine(); }

  void thread(unsigned /*index*/) override {
    for (unsigned turns = 0; turns < 8; ++turns) {
      sim::stall_after(sim::random(40));
      auto& me = callers_.find_or_add(internal::Side::kProducer);
      me.enter();
      sim::note_write(&me, sim::Site::here());
      me.leave();
      if (sim::random(4) > 0) ModelThread::restart();
      if (sim::random(16) == 0) callers_.release_departed();
    }
  }
  void check() override {
    if (!callers_.are_idle()) sim::fail("a mark was left");
  }

 private:
  struct State {
    void on_new_thread() noexcept {}
  };
  internal::Callers<State, ModelSync> callers_{false, false};
};

}  // namespace

void add_part_programs(std::vector<Program>& programs) {
  programs.push_back({"Stack", [] { return std::make_unique<SharedSpares>(); }, 3000});
  programs.push_back({"Callers", [] { return std::make_unique<ManyCallers>(); }, 3000});
}

}  // namespace weir::test
