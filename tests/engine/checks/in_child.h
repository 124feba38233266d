// A queue that has been broken on purpose may crash.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace weir::test {

// Runs `finds_fault` in a child process. A crash there counts as finding one.
template <class Check>
bool fails_in_child(Check finds_fault) {
  const pid_t child = fork();
  if (child == 0) std::_Exit(finds_fault() ? 1 : 0);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) throw std::runtime_error("cannot fork");
  return status != 0;
}

}  // namespace weir::test
