// After fork(), each process has a working queue and a file of its own.

#include <array>
#include <filesystem>
#include <latch>
#include <thread>

#include "tests/engine/spill/child.h"
#include "tests/engine/spill/fixture.h"

namespace weir::test {
namespace {

// Lets one process wait for another.
class Baton {
 public:
  Baton() { EXPECT_EQ(pipe(ends_.data()), 0); }
  Baton(const Baton&) = delete;
  Baton& operator=(const Baton&) = delete;
  ~Baton() {
    for (const int end : ends_) close(end);
  }

  void pass() const { EXPECT_EQ(write(ends_[1], "x", 1), 1); }
  void await() const {
    char byte = 0;
    EXPECT_EQ(read(ends_[0], &byte, 1), 1);
  }

 private:
  std::array<int, 2> ends_{};
};

TEST(Fork, AChildThatDestroysItsCopyCostsTheParentNothing) {
  TestDisk disk;
  std::optional<TextQueue> queue(std::in_place, disk.buffer, Options{.max_count = 10});
  ASSERT_EQ(fill(*queue, 0, 500), 500);
  in_child([&] { queue.reset(); });
  EXPECT_EQ(drain(*queue), numbers(0, 500));
  EXPECT_EQ(queue->stats().left_to_parent, 0U);
}

TEST(Fork, TheChildKeepsWhatWasInMemoryAndCountsWhatWasOnDisk) {
  TestDisk disk({.io_bytes = 4096, .on_corruption = [](const Corruption&) { ADD_FAILURE(); }});
  TextQueue queue(disk.buffer, {.max_count = 10});
  ASSERT_EQ(fill(queue, 0, 500), 500);
  in_child([&] {
    const SpillStats stats = queue.stats();
    EXPECT_EQ(stats.accepted, 500U);
    EXPECT_EQ(stats.count, 10U);
    EXPECT_EQ(stats.disk_count, 0U);
    EXPECT_EQ(stats.left_to_parent, 490U);
    EXPECT_EQ(stats.left_to_parent_bytes, 490 * kTextBytes);
    EXPECT_EQ(drain(queue), numbers(0, 10));
    EXPECT_EQ(disk.buffer.stats().reads, 0U);
    EXPECT_FALSE(disk.buffer.sync());
  });
}

TEST(Fork, TheChildHasTheWholeDiskLimitWithoutTouchingItsOtherQueues) {
  TestDisk disk({.max_bytes = 100 * kRecordBytes, .io_bytes = 4096});
  TextQueue idle(disk.buffer, {.max_count = 0});
  TextQueue busy(disk.buffer, {.max_count = 0});
  ASSERT_EQ(fill(idle, 0, 1000), 100);
  in_child([&] {
    EXPECT_EQ(disk.buffer.stats().buffer_bytes, 0U);
    EXPECT_EQ(fill(busy, 1000, 2000), 1100);
    EXPECT_EQ(drain(busy), numbers(1000, 1100));
  });
  EXPECT_EQ(drain(idle), numbers(0, 100));
}

TEST(Fork, EachProcessGetsItsOwnMessagesBack) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 10});
  const Baton to_child;
  const Baton to_parent;
  const pid_t child = start_child([&] {
    to_child.await();
    EXPECT_EQ(fill(queue, 1000, 1500), 1500);
    to_parent.pass();
    to_child.await();
    EXPECT_EQ(drain(queue), numbers(1000, 1500));
  });
  EXPECT_EQ(fill(queue, 0, 500), 500);
  to_child.pass();
  to_parent.await();
  EXPECT_EQ(drain(queue), numbers(0, 500));
  to_child.pass();
  expect_success(child);
}

TEST(Fork, AGrandchildIsKeptApartToo) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  ASSERT_EQ(fill(queue, 0, 100), 100);
  in_child([&] {
    EXPECT_EQ(fill(queue, 100, 300), 300);
    in_child([&] {
      EXPECT_EQ(queue.stats().left_to_parent, 300U);
      EXPECT_EQ(fill(queue, 300, 400), 400);
      EXPECT_EQ(drain(queue), numbers(300, 400));
    });
    EXPECT_EQ(drain(queue), numbers(100, 300));
  });
}

TEST(Fork, AChildFindsARelativeDirectoryAfterChangingItsOwn) {
  const Scratch folder;
  folder.write("spill/keep", "");
  in_child([&] {
    std::filesystem::current_path(folder.path());
    DiskBuffer disk({.directory = "spill", .io_bytes = 4096});
    TextQueue queue(disk, {.max_count = 0});
    in_child([&] {
      std::filesystem::current_path(folder.path("spill"));
      EXPECT_EQ(fill(queue, 0, 100), 100);
      EXPECT_EQ(drain(queue), numbers(0, 100));
    });
  });
}

class ForkDuringACodec : public ::testing::Test {
 protected:
  // The codec goes on only once the child has ended, so a fork() that waited for it would hang.
  template <class Call>
  void fork_during(const Call& call) {
    armed_ = true;
    const std::jthread other(call);
    entered_.wait();
    in_child([&] {
      EXPECT_EQ(queue_.stats().left_to_parent, 100U);
      EXPECT_EQ(fill(queue_, 200, 300), 300);
      EXPECT_EQ(drain(queue_), numbers(200, 300));
      EXPECT_EQ(disk_.buffer.stats().used_bytes, 0U);
    });
    forked_.count_down();
  }

  bool pause() {
    if (std::exchange(armed_, false)) {
      entered_.count_down();
      forked_.wait();
    }
    return true;
  }

  void SetUp() override { ASSERT_EQ(fill(queue_, 0, 100), 100); }

  bool armed_ = false;
  std::latch entered_{1};
  std::latch forked_{1};
  HookedCodec::Hooks hooks_{[this](const std::string&) { pause(); },
                            [this](std::string_view) { return pause(); }};
  TestDisk disk_;
  HookedQueue queue_{disk_.buffer, {.max_count = 0}, {}, HookedCodec{&hooks_}};
};

TEST_F(ForkDuringACodec, ThatEncodesOnAnotherThread) {
  fork_during([&] { fill(queue_, 100, 101); });
  EXPECT_EQ(drain(queue_), numbers(0, 101));
}

TEST_F(ForkDuringACodec, ThatDecodesOnAnotherThread) {
  fork_during([&] { EXPECT_EQ(queue_.try_pop(), numbered(0)); });
  EXPECT_EQ(drain(queue_), numbers(1, 100));
}

TEST_F(ForkDuringACodec, ThatItselfForks) {
  pid_t child = -1;
  hooks_.on_decode = [&](std::string_view) {
    if (child < 0) child = fork();
    return true;
  };
  EXPECT_EQ(queue_.try_pop(), numbered(0));
  if (child == 0) {
    EXPECT_EQ(queue_.stats().left_to_parent, 99U);
    EXPECT_EQ(fill(queue_, 200, 300), 300);
    EXPECT_EQ(drain(queue_), numbers(200, 300));
    end_child();
  }
  expect_success(child);
  EXPECT_EQ(drain(queue_), numbers(1, 100));
}

}  // namespace
}  // namespace weir::test
