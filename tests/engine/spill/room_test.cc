// room_fd() where it is the disk that refuses.
#include "tests/engine/spill/fixture.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

TEST(SpillRoom, AFullDiskClearsItUntilAMessageLeaves) {
  TestDisk disk({.max_bytes = 20 * kRecordBytes, .io_bytes = 4096});
  TextQueue queue(disk.buffer, {.max_count = 5});
  const int room = queue.room_fd();
  ASSERT_EQ(fill(queue, 0, 1000), 25);
  for (int i = 0; i < 100; ++i) {
    ASSERT_FALSE(is_readable(room));
    ASSERT_EQ(queue.try_pop(), numbered(i));
    ASSERT_TRUE(is_readable(room));
    ASSERT_EQ(fill(queue, 25 + i, 1000), 26 + i);
  }
}

TEST(SpillRoom, ItWakesWhenAnotherQueueFreesTheDisk) {
  TestDisk disk({.max_bytes = 20 * kRecordBytes, .io_bytes = 4096});
  TextQueue queue(disk.buffer, {.max_count = 0});
  const int room = queue.room_fd();
  {
    TextQueue other(disk.buffer, {.max_count = 0});
    ASSERT_EQ(fill(other, 0, 1000), 20);
    ASSERT_EQ(fill(queue, 0, 1000), 0);
    EXPECT_FALSE(is_readable(room));
    ASSERT_EQ(other.try_pop(), numbered(0));
    EXPECT_TRUE(is_readable(room));
    ASSERT_EQ(fill(queue, 0, 1000), 1);
    EXPECT_FALSE(is_readable(room));
  }
  EXPECT_TRUE(is_readable(room));
}

TEST(SpillRoom, ItWakesWhenABatchEmptiesTheDisk) {
  TestDisk disk({.max_bytes = kRecordBytes});
  TextQueue queue(disk.buffer, {.max_bytes = 10});
  const int room = queue.room_fd();
  ASSERT_EQ(fill(queue, 0, 1), 1);
  ASSERT_EQ(fill(queue, 1, 2, 10), 1);
  const auto batch = queue.take();
  EXPECT_TRUE(is_readable(room));
  EXPECT_EQ(fill(queue, 1, 2, 10), 2);
}

TEST(SpillRoom, AMessageThatWasGivenBackExpiresToMakeRoom) {
  ManualClock clock;
  TestDisk disk({.max_bytes = kRecordBytes});
  TextQueue queue(disk.buffer, {.max_count = 0, .ttl = kMoment, .clock = &clock});
  const int room = queue.room_fd();
  ASSERT_EQ(fill(queue, 0, 1), 1);
  queue.take().give_back();
  ASSERT_EQ(fill(queue, 1, 2), 1);
  clock.advance(2 * kMoment);
  EXPECT_TRUE(is_readable(room, kPatience));
  EXPECT_EQ(fill(queue, 1, 2), 2);
}

TEST(SpillRoom, ItWakesWhenABatchWithDeadlinesIsGivenBack) {
  TestDisk disk({.max_bytes = kRecordBytes});
  TextQueue queue(disk.buffer, {.max_count = 0, .ttl = std::chrono::hours(1)});
  const int room = queue.room_fd();
  ASSERT_EQ(fill(queue, 0, 1), 1);
  auto batch = queue.take();
  ASSERT_EQ(fill(queue, 1, 2), 1);
  batch.give_back();
  EXPECT_TRUE(is_readable(room));
}

TEST(SpillRoom, SpillExpiresWhatIsAheadOfTheDisk) {
  ManualClock clock;
  TestDisk disk({.max_bytes = kRecordBytes});
  TextQueue queue(disk.buffer, {.ttl = kMoment, .clock = &clock});
  ASSERT_EQ(fill(queue, 0, 1), 1);
  ASSERT_TRUE(queue.spill(numbered(1), 1).accepted());
  clock.advance(2 * kMoment);
  EXPECT_TRUE(queue.spill(numbered(2), 1).accepted());
}

TEST(SpillRoom, ItWakesToTryAFailedDiskAgain) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  const int room = queue.room_fd();
  disk.file->on_write = [](std::uint64_t, std::string_view) {
    return std::make_error_code(std::errc::no_space_on_device);
  };
  const int next = fill(queue, 0, 1000);
  ASSERT_EQ(queue.stats().rejected_for(PushStatus::kDiskError), 1U);
  disk.file->on_write = nullptr;
  EXPECT_TRUE(is_readable(room, kPatience));
  EXPECT_EQ(fill(queue, next, 100), 100);
}

}  // namespace
}  // namespace weir::test
