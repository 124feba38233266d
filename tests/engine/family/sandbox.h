// Processes in which a system call is refused.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <functional>
#include <string>

#include "tests/engine/family/family.h"
#include "tests/engine/spill/child.h"

namespace weir::test {

inline constexpr unsigned kRefuseCall = SECCOMP_RET_ERRNO | EPERM;

// For every thread of the process, and for good.
inline void filter_call(unsigned call, unsigned action = kRefuseCall) {
  std::array<sock_filter, 4> steps{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program), 0);
}

// Executes this program again under the filter, and runs `body` there. A mere child would remember
// what earlier queues had learnt of the call.
inline void with_filter_from_the_start(unsigned call, unsigned action,
                                       const std::function<void()>& body) {
  constexpr const char* kMark = "WEIR_TEST_IS_FILTERED";
  if (std::getenv(kMark) != nullptr) {
    body();
    end_child();
  }
  in_child([&] {
    ASSERT_NO_FATAL_FAILURE(filter_call(call, action));
    setenv(kMark, "1", 1);
    unsetenv("GTEST_TOTAL_SHARDS");  // Or else it might run no test, and so pass.
    unsetenv("GTEST_SHARD_INDEX");
    const std::string only = "--gtest_filter=" + current_test();
    execl("/proc/self/exe", "filtered", only.c_str(), "--gtest_brief=1", nullptr);
    FAIL() << "cannot execute this program";
  });
}

}  // namespace weir::test
