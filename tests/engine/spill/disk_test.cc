// The file itself: who can see it, how it is written, and what it takes.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <filesystem>

#include "engine/src/spill/disk_space.h"
#include "tests/engine/spill/fixture.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// The descriptors that this process has open on files in the folder.
std::vector<int> descriptors_in(const Scratch& folder) {
  const std::string prefix = std::filesystem::canonical(folder.path()).string() + '/';
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed_meanwhile;
    if (read_symlink(entry, closed_meanwhile).string().starts_with(prefix)) {
      found.push_back(std::stoi(entry.path().filename()));
    }
  }
  return found;
}

struct stat file_in(const Scratch& folder) {
  struct stat info {};
  EXPECT_EQ(fstat(descriptors_in(folder).at(0), &info), 0);
  return info;
}

TEST(SpillFile, IsPrivateHasNoNameAndIsNotInherited) {
  const Scratch folder;
  {
    const DiskBuffer disk({.directory = folder.path()});
    EXPECT_EQ(file_in(folder).st_mode & 0077U, 0U);
    EXPECT_EQ(file_in(folder).st_nlink, 0U);
    EXPECT_EQ(fcntl(descriptors_in(folder).at(0), F_GETFD), FD_CLOEXEC);
  }
  EXPECT_TRUE(descriptors_in(folder).empty());
}

TEST(SpillFileDeathTest, IsGoneAfterAKill) {
  const Scratch folder;
  const auto spill_and_die = [&] {
    DiskBuffer disk({.directory = folder.path(), .io_bytes = 4096});
    TextQueue queue(disk, {.max_count = 0});
    fill(queue, 0, 100);
    if (file_in(folder).st_size > 0) kill(getpid(), SIGKILL);
  };
  EXPECT_EXIT(spill_and_die(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(SpillFile, BadOptionsAreNamed) {
  const Scratch folder;
  const auto with = [](const DiskOptions& options) {
    return [options] { const DiskBuffer disk(options); };
  };
  EXPECT_THAT(with({.directory = folder.path("missing")}),
              ThrowsMessage<std::system_error>(HasSubstr("missing\": No such file")));
  EXPECT_THAT(with({.directory = folder.write("plain", "")}),
              ThrowsMessage<std::system_error>(HasSubstr("plain\": Not a directory")));
  EXPECT_THAT(with({.max_bytes = UINT64_MAX}),
              ThrowsMessage<std::invalid_argument>(HasSubstr("max_bytes")));
  EXPECT_THAT(with({.io_bytes = 0}), ThrowsMessage<std::invalid_argument>(HasSubstr("io_bytes")));
  EXPECT_THAT(with({.buffer_bytes = SIZE_MAX}),
              ThrowsMessage<std::invalid_argument>(HasSubstr("buffer_bytes")));
}

TEST(SpillFile, EmptyBracesAreTheDefaultOptions) {
  const DiskBuffer disk({});
  EXPECT_EQ(disk.options().io_bytes, DiskOptions{}.io_bytes);
}

TEST(SpillFile, IsWrittenInLargeSequentialPieces) {
  TestDisk disk({.io_bytes = DiskOptions{}.io_bytes});
  std::uint64_t end = 0;
  disk.file->on_write = [&](std::uint64_t offset, std::string_view bytes) {
    EXPECT_EQ(offset, end);
    EXPECT_GE(bytes.size(), 256U << 10U);
    end += bytes.size();
    return disk.file->real->write(offset, bytes);
  };
  TextQueue queue(disk.buffer, {.max_count = 0});
  ASSERT_EQ(fill(queue, 0, 10'240), 10'240);
  EXPECT_EQ(drain(queue), numbers(0, 10'240));
  EXPECT_EQ(disk.buffer.stats().writes, 10U);
  EXPECT_EQ(disk.buffer.stats().reads, 10U);
}

TEST(SpillFile, ShrinksAsTheQueueDrains) {
  constexpr std::int64_t kMessageBytes = 64 << 10;
  constexpr auto kSlack = static_cast<std::int64_t>(internal::kReclaimBytes) + 4 * kMessageBytes;
  TestDisk disk;
  if (fallocate(descriptors_in(disk.folder).at(0), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                4096) != 0) {
    GTEST_SKIP() << "this file system cannot punch holes";
  }
  TextQueue queue(disk.buffer, {.max_count = 0});
  ASSERT_EQ(fill(queue, 0, 200, kMessageBytes), 200);
  EXPECT_GE(file_in(disk.folder).st_size, 200 * kMessageBytes);
  for (int left = 199; left >= 0; --left) {
    ASSERT_TRUE(queue.try_pop() == numbered(199 - left, kMessageBytes));
    if (left % 10 == 0) {
      ASSERT_LE(file_in(disk.folder).st_blocks * 512, left * kMessageBytes + kSlack);
    }
  }
  EXPECT_EQ(file_in(disk.folder).st_size, 0);
}

TEST(SharedDisk, QueuesShareTheLimitAndADestroyedOneGivesItsPartBack) {
  TestDisk disk({.max_bytes = 100 * kRecordBytes, .io_bytes = 4096});
  TextQueue second(disk.buffer, {.max_count = 0});
  {
    TextQueue first(disk.buffer, {.max_count = 0});
    ASSERT_EQ(fill(first, 0, 70), 70);
    EXPECT_EQ(fill(second, 0, 1000), 30);
  }
  EXPECT_EQ(fill(second, 30, 1000), 100);
  EXPECT_LE(file_in(disk.folder).st_size, 100 * kRecordBytes);
  EXPECT_EQ(drain(second), numbers(0, 100));
}

TEST(SharedDisk, ManySpillingQueuesTakeOneDescriptorAndBoundedBuffers) {
  constexpr std::size_t kQueues = 300;
  constexpr std::size_t kBudget = 200'000;
  TestDisk disk({.buffer_bytes = kBudget});
  std::deque<TextQueue> queues;
  for (std::size_t i = 0; i < kQueues; ++i)
    queues.emplace_back(disk.buffer, Options{.max_count = 1});
  EXPECT_LE(queues[0].memory_bytes(), 4096U);
  EXPECT_EQ(disk.buffer.stats().buffer_bytes, 0U);

  for (int i = 0; i < 40; ++i) {
    for (TextQueue& queue : queues) ASSERT_EQ(fill(queue, i, i + 1, 1000), i + 1);
  }
  EXPECT_EQ(descriptors_in(disk.folder).size(), 1U);
  for (int i = 0; i < 40; ++i) {
    ASSERT_LE(disk.buffer.stats().buffer_bytes, kBudget + kQueues * 12'288);
    for (TextQueue& queue : queues) ASSERT_TRUE(queue.try_pop() == numbered(i, 1000));
  }
  EXPECT_EQ(disk.buffer.stats().buffer_bytes, 0U);
}

}  // namespace
}  // namespace weir::test
