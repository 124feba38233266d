// The descriptor that an event loop waits on.
#include <sys/eventfd.h>

#include "tests/engine/family/family.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(EventLoop, all_kinds());

TEST_P(EventLoop, TheDescriptorIsReadableWhileThereMayBeAMessage) {
  const auto queue = make();
  const int ready = queue->ready_fd();
  EXPECT_EQ(queue->ready_fd(), ready);
  EXPECT_FALSE(is_readable(ready));
  push_all(*queue, range(1, 2));
  EXPECT_EQ(queue->try_pop(), 1);
  EXPECT_TRUE(is_readable(ready));
  const auto batch = queue->take();
  EXPECT_FALSE(is_readable(ready));
  batch->give_back();
  EXPECT_TRUE(is_readable(ready));
  drain(*queue);
  EXPECT_FALSE(is_readable(ready));
  queue->close();
  EXPECT_FALSE(queue->try_pop());
  EXPECT_TRUE(is_readable(ready));
}

TEST_P(EventLoop, ADescriptorThatIsAskedForLateSeesTheBacklog) {
  const auto queue = make();
  queue->push(1, 1);
  EXPECT_TRUE(is_readable(queue->ready_fd()));
}

TEST_P(EventLoop, OnlyThePushThatEndsTheWaitWritesToTheDescriptor) {
  const auto queue = make();
  const int ready = queue->ready_fd();
  push_all(*queue, range(1, 100));
  eventfd_t writes = 0;
  EXPECT_EQ(eventfd_read(ready, &writes), 0);
  EXPECT_EQ(writes, 1U);
}

TEST_P(EventLoop, NoWakeUpIsLost) {
  constexpr int kEach = 2000;
  const auto queue = make(never_refusing(2));
  const int ready = queue->ready_fd();
  on_threads(3, [&](int index) {
    for (int i = 0; index < 2 && i < kEach; ++i) queue->push(i, kIntBytes);
    for (std::size_t received = 0; index == 2 && received < 2 * std::size_t{kEach};
         received += drain(*queue).size()) {
      if (is_readable(ready, kPatience)) continue;
      ADD_FAILURE() << "asleep after " << received;
      return queue->close();
    }
  });
}

}  // namespace
}  // namespace weir::test
