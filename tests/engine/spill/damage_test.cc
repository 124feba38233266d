// Writes that fail, and reads that fail or lie.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "tests/engine/spill/fixture.h"

namespace weir::test {
namespace {

std::vector<int> without(std::vector<int> all, int first, int end) {
  std::erase_if(all, [&](int number) { return number >= first && number < end; });
  return all;
}

TEST(FailedWrite, RefusesTheNewMessageAndLosesNoAcceptedOne) {
  for (const std::errc cause : {std::errc::no_space_on_device, std::errc::io_error}) {
    TestDisk disk;
    TextQueue queue(disk.buffer, {.max_count = 4});
    ASSERT_EQ(fill(queue, 0, 100), 100);
    disk.file->on_write = [&](std::uint64_t offset, std::string_view bytes) {
      disk.file->real->write(offset, bytes.substr(0, bytes.size() / 2));
      return std::make_error_code(cause);
    };
    const int next = fill(queue, 100, 200);
    ASSERT_LT(next, 100 + 16);
    std::string refused = numbered(next);
    EXPECT_EQ(queue.push(std::move(refused), 1).status, PushStatus::kDiskError);
    EXPECT_EQ(refused, numbered(next));  // NOLINT(bugprone-use-after-move)
    EXPECT_EQ(queue.stats().rejected_for(PushStatus::kDiskError), 2U);
    EXPECT_EQ(disk.buffer.stats().write_errors, 2U);
    EXPECT_EQ(disk.buffer.stats().last_error, cause);
    EXPECT_EQ(disk.buffer.stats().used_bytes, queue.stats().disk_count * kRecordBytes);

    disk.file->on_write = nullptr;
    ASSERT_EQ(fill(queue, next, 200), 200);
    EXPECT_EQ(drain(queue), numbers(0, 200));
  }
}

TEST(FailedWrite, WhatWasAcceptedDrainsThoughNoWriteEverWorks) {
  TestDisk disk;
  disk.file->on_write = [](auto, auto) { return std::make_error_code(std::errc::io_error); };
  TextQueue queue(disk.buffer, {.max_count = 4});
  ASSERT_EQ(fill(queue, 0, 100), 4 + 15);
  EXPECT_EQ(drain(queue), numbers(0, 4 + 15));
}

// SIGXFSZ is left at its default, so one that got through would end this program.
class FileSizeLimit : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before_), 0);
    ASSERT_NE(std::signal(SIGXFSZ, SIG_DFL), SIG_ERR);
  }
  void TearDown() override { limit_to(before_.rlim_cur); }

  void limit_to(rlim_t bytes) const {
    const rlimit limit{bytes, before_.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
  }

 private:
  rlimit before_{};
};

TEST_F(FileSizeLimit, RefusesAtTheLimitAndKeepsUsingTheSpaceBelowIt) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  limit_to(100'000);
  int next = fill(queue, 0, 1000);
  EXPECT_EQ(next, 100'000 / 4096 * 16 + 15);
  EXPECT_EQ(disk.buffer.stats().last_error, std::errc::file_too_large);
  int oldest = 0;
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 96; ++i) ASSERT_EQ(queue.try_pop(), numbered(oldest++));
    next = fill(queue, next, next + 1000);
    ASSERT_GE(next - oldest, 100'000 / 256);
  }
  EXPECT_EQ(drain(queue), numbers(oldest, next));
}

TEST_F(FileSizeLimit, LoweredJustBeforeAWriteDoesNotEndTheProcess) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  ASSERT_EQ(fill(queue, 0, 160), 160);
  disk.file->on_write = [&](std::uint64_t offset, std::string_view bytes) {
    limit_to(offset + 100);
    return disk.file->real->write(offset, bytes);
  };
  EXPECT_EQ(fill(queue, 160, 1000), 175);
  EXPECT_EQ(disk.buffer.stats().last_error, std::errc::file_too_large);
  EXPECT_EQ(drain(queue), numbers(0, 175));

  sigset_t blocked;
  ASSERT_EQ(pthread_sigmask(SIG_BLOCK, nullptr, &blocked), 0);
  EXPECT_EQ(sigismember(&blocked, SIGXFSZ), 0);
}

class Damage : public ::testing::Test {
 protected:
  void flip_bit(std::uint64_t offset) const {
    char byte = 0;
    ASSERT_FALSE(disk.file->real->read(offset, {&byte, 1}));
    byte = static_cast<char>(byte ^ (1 << offset % 8));
    ASSERT_FALSE(disk.file->real->write(offset, {&byte, 1}));
  }

  void expect_lost(std::uint64_t count) const {
    EXPECT_EQ(reported.count, count);
    EXPECT_EQ(reported.bytes, count * kTextBytes);
    EXPECT_EQ(queue.stats().corrupt, count);
    EXPECT_EQ(queue.stats().corrupt_bytes, count * kTextBytes);
    EXPECT_EQ(disk.buffer.stats().corrupt, count);
    EXPECT_EQ(disk.buffer.stats().used_bytes, 0U);
  }

  Corruption reported;
  TestDisk disk{{.io_bytes = 16'384, .on_corruption = [this](const Corruption& lost) {
                   reported = {reported.count + lost.count, reported.bytes + lost.bytes};
                   EXPECT_EQ(queue.stats().corrupt, reported.count);  // No lock is held.
                 }}};
  TextQueue queue{disk.buffer, {.max_count = 0}};
};

// Record 63 is the last in the file, so the search for the next goes on into the write buffer.
TEST_F(Damage, AFlippedBitAnywhereInARecordCostsThatMessageAlone) {
  std::uint64_t flips = 0;
  for (const int victim : {0, 63}) {
    for (std::uint64_t at = 0; at < kRecordBytes; at += at < 48 ? 1 : 23, ++flips) {
      ASSERT_EQ(fill(queue, 0, 70), 70);
      flip_bit(static_cast<std::uint64_t>(victim) * kRecordBytes + at);
      ASSERT_EQ(drain(queue), without(numbers(0, 70), victim, victim + 1)) << at;
    }
  }
  expect_lost(flips);
}

TEST_F(Damage, AnUnreadablePageCostsOnlyItsOwnMessages) {
  ASSERT_EQ(fill(queue, 0, 200), 200);
  disk.file->on_read = [&](std::uint64_t offset, std::span<char> bytes) {
    const bool bad = offset < 8192 && offset + bytes.size() > 4096;
    return bad ? std::make_error_code(std::errc::io_error) : disk.file->real->read(offset, bytes);
  };
  EXPECT_EQ(drain(queue), without(numbers(0, 200), 16, 32));
  expect_lost(16);
  EXPECT_EQ(disk.buffer.stats().read_errors, 1U);
  EXPECT_EQ(disk.buffer.stats().last_error, std::errc::io_error);
}

TEST_F(Damage, ATruncatedFileIsCountedAndTheQueueGoesOn) {
  ASSERT_EQ(fill(queue, 0, 128), 128);
  disk.file->real->truncate(10 * kRecordBytes + 100);
  const std::vector<int> got = drain(queue);
  EXPECT_EQ(got, numbers(0, 10));
  ASSERT_EQ(fill(queue, 0, 128), 128);
  EXPECT_EQ(drain(queue), numbers(0, 128));
  expect_lost(118);
}

TEST_F(Damage, OldRecordsUnderALostWriteAreNotDeliveredAgain) {
  TextQueue other(disk.buffer, {.max_count = 0});
  {
    TextQueue earlier(disk.buffer, {.max_count = 0});
    ASSERT_EQ(fill(earlier, 1000, 1064), 1064);
    ASSERT_EQ(fill(other, 0, 64), 64);  // Keeps the file from being emptied.
  }
  disk.file->on_write = [](auto, auto) { return std::error_code(); };
  ASSERT_EQ(fill(queue, 0, 70), 70);
  EXPECT_EQ(drain(queue), numbers(64, 70));
  EXPECT_EQ(drain(other), numbers(0, 64));
  expect_lost(64);
}

TEST_F(Damage, RandomDamageIsNeverDeliveredAndAlwaysCounted) {
  std::mt19937 random(3);
  disk.file->on_read = [&](std::uint64_t offset, std::span<char> bytes) {
    const std::error_code error = disk.file->real->read(offset, bytes);
    const std::span<char> spoilt = bytes.subspan(random() % bytes.size());
    std::generate_n(spoilt.begin(), std::min<std::size_t>(spoilt.size(), random() % 2000),
                    [&] { return static_cast<char>(random()); });
    return error;
  };
  ASSERT_EQ(fill(queue, 0, 3000), 3000);
  const std::vector<int> got = drain(queue);
  EXPECT_EQ(std::adjacent_find(got.begin(), got.end(), std::greater_equal<>()), got.end());
  EXPECT_THAT(got.size(), ::testing::AllOf(::testing::Gt(2500U), ::testing::Lt(2960U)));
  expect_lost(3000 - got.size());
}

}  // namespace
}  // namespace weir::test
