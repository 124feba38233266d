// Calls that begin on one thread and end on another.
#include <ucontext.h>

#include <functional>

#include "tests/engine/family/family.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Fiber, all_kinds());

// Runs `body` on a stack of its own, and goes on from its yield() on another thread.
class MovingFiber {
 public:
  static void run(std::function<void()> body) {
    static std::function<void()> current;
    current = std::move(body);
    std::vector<char> stack(1 << 20);
    getcontext(&fiber_);
    fiber_.uc_stack = {stack.data(), 0, stack.size()};
    fiber_.uc_link = &host_;
    makecontext(
        &fiber_, [] { current(); }, 0);
    swapcontext(&host_, &fiber_);
    std::jthread([] { swapcontext(&host_, &fiber_); }).join();
  }
  static void yield() { swapcontext(&fiber_, &host_); }

 private:
  static inline ucontext_t fiber_;
  static inline ucontext_t host_;
};

TEST_P(Fiber, MayChangeThreadsInsideACallback) {
  const auto queue = make({.max_bytes = 1}, [](int&&, DropReason) { MovingFiber::yield(); });
  queue->push(1, 1, Expiry::after(0s));
  MovingFiber::run([&] { queue->expire(); });
  queue->push(1, 1);
  for (const Overflow overflow : among({Overflow::kDropIncoming})) {
    queue->set_limits({.max_bytes = 1, .overflow = overflow});
    MovingFiber::run([&] { queue->push(2, 1); });
  }
  MovingFiber::run([&] { queue->try_pop_batch({}, [](int) { MovingFiber::yield(); }); });
  EXPECT_EQ(push_all(*queue, Ints(20'000, 0), 0), 20'000);
  drain(*queue);
  queue->shrink();
  EXPECT_LT(queue->memory_bytes(), kShrunkBytes);
}

}  // namespace
}  // namespace weir::test
