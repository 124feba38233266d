// Refused system calls, and forks among busy threads. Sanitizers and emulators survive neither.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <thread>

#include "tests/engine/spill/child.h"
#include "tests/engine/spill/fixture.h"

namespace weir::test {
namespace {

// For the rest of this process's life.
void refuse(int call, std::uint32_t error) {
  const auto number = static_cast<std::uint32_t>(call);
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

void set_limit(int resource, rlim_t value) {
  rlimit limit{};
  ASSERT_EQ(getrlimit(resource, &limit), 0);
  limit.rlim_cur = value;
  ASSERT_EQ(setrlimit(resource, &limit), 0);
}

TEST(RefusedCall, ThatIsNotEssentialCostsNothing) {
  const Scratch folder;
  for (const int call :
       {SYS_getrandom, SYS_getpid, SYS_getcwd, SYS_fstatfs, SYS_prlimit64, SYS_lseek, SYS_ftruncate,
        SYS_fallocate, SYS_fdatasync, SYS_rt_sigprocmask, SYS_close}) {
    for (const bool from_the_start : {true, false}) {
      SCOPED_TRACE(call);
      in_child([&] {
        if (from_the_start) refuse(call, ENOSYS);
        DiskBuffer disk({.directory = folder.path(), .io_bytes = 4096});
        TextQueue queue(disk, {.max_count = 10});
        EXPECT_EQ(fill(queue, 0, 100), 100);
        refuse(call, EPERM);
        EXPECT_EQ(fill(queue, 100, 200), 200);
        EXPECT_EQ(disk.sync().value(), call == SYS_fdatasync ? EPERM : 0);
        EXPECT_EQ(drain(queue), numbers(0, 200));
      });
    }
  }
}

// Fills the queue until the disk refuses, and expects all that was accepted back.
void expect_disk_error(DiskBuffer& disk, TextQueue& queue, std::errc cause) {
  const int accepted = fill(queue, 0, 1000);
  EXPECT_EQ(queue.push(numbered(accepted), kTextBytes).status, PushStatus::kDiskError);
  EXPECT_EQ(disk.stats().last_error, cause);
  EXPECT_EQ(drain(queue), numbers(0, accepted));
}

class RefusedFileCall : public ::testing::Test {
 protected:
  TestDisk disk_;
  TextQueue queue_{disk_.buffer, {.max_count = 0}};
};

TEST_F(RefusedFileCall, ToWriteRefusesThePush) {
  in_child([&] {
    refuse(SYS_pwrite64, EPERM);
    expect_disk_error(disk_.buffer, queue_, std::errc::operation_not_permitted);
  });
}

TEST_F(RefusedFileCall, ToReadIsCountedAsDamage) {
  in_child([&] {
    ASSERT_EQ(fill(queue_, 0, 20), 20);
    refuse(SYS_pread64, EPERM);
    EXPECT_EQ(drain(queue_), numbers(16, 20));  // These were still in the write buffer.
    EXPECT_EQ(queue_.stats().corrupt, 16U);
  });
}

TEST_F(RefusedFileCall, ToOpenRefusesPushesOnlyWhileItLasts) {
  in_child([&] {
    set_limit(RLIMIT_NOFILE, 0);
    EXPECT_THROW(DiskBuffer({.directory = disk_.folder.path()}), std::system_error);
    expect_disk_error(disk_.buffer, queue_, std::errc::too_many_files_open);
    set_limit(RLIMIT_NOFILE, 64);
    EXPECT_EQ(fill(queue_, 0, 100), 100);
    EXPECT_EQ(drain(queue_), numbers(0, 100));
  });
}

TEST_F(RefusedFileCall, ToTakeTheFileSizeSignalDoesNotLetItThrough) {
  in_child([&] {
    set_limit(RLIMIT_FSIZE, 10'000);
    for (const int call : {SYS_prlimit64, SYS_getrlimit, SYS_rt_sigtimedwait}) {
      refuse(call, EPERM);
    }
    expect_disk_error(disk_.buffer, queue_, std::errc::file_too_large);
  });
}

TEST(Fork, WithoutHandlersStillKeepsTheChildOutOfTheFile) {
  TestDisk disk;
  std::optional<TextQueue> queue(std::in_place, disk.buffer, Options{.max_count = 0});
  ASSERT_EQ(fill(*queue, 0, 500), 500);
  const auto child = static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
  if (child == 0) {
    EXPECT_LT(fill(*queue, 500, 1000), 1000);
    queue.reset();
    end_child();
  }
  expect_success(child);
  EXPECT_EQ(drain(*queue), numbers(0, 500));
}

TEST(Fork, AmongBusyThreadsLeavesTheChildExactCountsAndNoLockTaken) {
  TestDisk disk;
  TextQueue queue(disk.buffer, {.max_count = 0});
  const std::jthread user([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      fill(queue, 0, 50);
      EXPECT_EQ(drain(queue), numbers(0, 50));
    }
  });
  const std::jthread bystander([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      TextQueue brief(disk.buffer, {.max_count = 0});
      fill(brief, 0, 20);
      EXPECT_EQ(disk.buffer.stats().corrupt, 0U);
    }
  });
  for (int round = 0; round < 100 && !HasFailure(); ++round) {
    in_child([&] {
      EXPECT_EQ(disk.buffer.stats().used_bytes, 0U);
      EXPECT_EQ(fill(queue, 100, 150), 150);
      EXPECT_EQ(drain(queue), numbers(100, 150));
    });
  }
}

}  // namespace
}  // namespace weir::test
