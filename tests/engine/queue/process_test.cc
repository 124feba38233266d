// Forks, fibers and sandboxes.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>

#include <functional>
#include <latch>
#include <memory>

#include "tests/engine/queue/family.h"

namespace weir::test {
namespace {

template <class AnyQueue>
class Process : public ::testing::Test {};
TYPED_TEST_SUITE(Process, Family, FamilyNames);

bool holds_in_a_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::_Exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool refuse(unsigned call) {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TYPED_TEST(Process, AChildsCopyWorksThoughAProducerWasBlocked) {
  auto queue = std::make_unique<TypeParam>(Options{.max_bytes = 10, .overflow = Overflow::kBlock});
  queue->push(1, 10);
  const std::jthread blocked([&] { queue->push(2, 10); });
  while (queue->try_push(0, 0).accepted()) std::this_thread::sleep_for(1ms);
  EXPECT_TRUE(holds_in_a_child([&] {
    drain(*queue);
    const bool accepted = queue->try_push(3, 10).accepted();
    const std::jthread consumer([&] { std::ignore = queue->pop(); });
    return accepted && queue->push(4, 10).accepted();
  }));
  EXPECT_TRUE(holds_in_a_child([&] { return queue.reset(), true; }));
  queue->close();
}

TYPED_TEST(Process, AChildNeitherWaitsForItsParentsCallsNorClearsItsDescriptor) {
  std::latch in_sink(1);
  std::latch released(1);
  auto queue = std::make_unique<TypeParam>(
      Options{.max_count = 1, .overflow = Overflow::kDropIncoming}, [&](int&&, DropReason) {
        in_sink.count_down();
        released.wait();
      });
  pollfd ready{queue->ready_fd(), POLLIN, 0};
  const std::jthread stuck([&] { push_all(*queue, range(1, 2)); });
  in_sink.wait();
  EXPECT_TRUE(holds_in_a_child([&] {
    const bool works = drain(*queue) == Ints{1} && queue->ready_fd() != ready.fd;
    queue.reset();
    return works;
  }));
  EXPECT_EQ(poll(&ready, 1, 0), 1);
  released.count_down();
}

TYPED_TEST(Process, ARefusedSystemCallAbortsNothing) {
  EXPECT_TRUE(holds_in_a_child([] {
    TypeParam before;
    if (!refuse(SYS_membarrier)) return false;
    TypeParam after;
    for (TypeParam* queue : {&before, &after}) {
      std::jthread([queue] { push_all(*queue, range(1, 20'000)); }).join();
      if (drain(*queue).size() != 20'000) return false;
      queue->shrink();
    }
    return after.memory_bytes() < 16'000;
  }));
  EXPECT_TRUE(holds_in_a_child([] {
    TypeParam queue;
    try {
      if (refuse(SYS_eventfd2)) std::ignore = queue.ready_fd();
    } catch (const std::system_error&) {
      return refuse(SYS_futex) && queue.pop_for(2ms).status == PopStatus::kTimedOut;
    }
    return false;
  }));
}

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

TYPED_TEST(Process, AFiberMayChangeThreadsInsideACallback) {
  TypeParam queue({.max_bytes = 1, .overflow = Overflow::kDropIncoming},
                  [](int&&, DropReason) { MovingFiber::yield(); });
  queue.push(1, 1);
  MovingFiber::run([&] { queue.push(2, 1); });
  MovingFiber::run([&] { queue.try_pop_batch({}, [](int) { MovingFiber::yield(); }); });
  EXPECT_EQ(push_all(queue, range(1, 20'000), 0), 20'000);
  drain(queue);
  queue.shrink();
  EXPECT_LT(queue.memory_bytes(), 16'000U);
}

}  // namespace
}  // namespace weir::test
