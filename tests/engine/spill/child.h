// Part of a test, run in a forked process.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace weir::test {

// Ends a child, with a status that says whether its expectations held.
[[noreturn]] inline void end_child() {
  std::fflush(stdout);
  _exit(::testing::Test::HasFailure() ? 1 : 0);
}

template <class Body>
pid_t start_child(const Body& body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(120);  // Turns a deadlock into a failure.
  EXPECT_NO_THROW(body());
  end_child();
}

inline void expect_success(pid_t child) {
  int status = -1;
  ASSERT_GT(child, 0);
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

template <class Body>
void in_child(const Body& body) {
  expect_success(start_child(body));
}

}  // namespace weir::test
