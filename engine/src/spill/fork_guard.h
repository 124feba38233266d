// Gives the child of a fork() spill state that is whole, and a chance to make that state its own.
//
// Threads change spill state only between hold_off_forks() and allow_forks(). A fork() waits until
// no other thread is between the two, and then runs each ForkWatch in the child.
#pragma once

#include <functional>

namespace weir::internal {

// They nest. The first waits while another thread forks.
void hold_off_forks() noexcept;
void allow_forks() noexcept;

class NoFork {
 public:
  NoFork() noexcept { hold_off_forks(); }
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
  ~NoFork() { allow_forks(); }
};

// Declare it as the last member, so that it never sees its owner half made or half destroyed.
class ForkWatch {
 public:
  // `in_child` runs before fork() returns, when the child has one thread. Older watches run first.
  explicit ForkWatch(std::function<void()> in_child);
  ForkWatch(const ForkWatch&) = delete;
  ForkWatch& operator=(const ForkWatch&) = delete;
  ~ForkWatch();

  static void run_all() noexcept;

  ForkWatch* older = nullptr;
  ForkWatch* newer = nullptr;

 private:
  std::function<void()> in_child_;
};

}  // namespace weir::internal
