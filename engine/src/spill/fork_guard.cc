#include "engine/src/spill/fork_guard.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "weir/internal/platform/fork_repair.h"

namespace weir::internal {
namespace {

// Threads are spread over several counters, so that unrelated queues seldom share a cache line.
struct alignas(128) Counter {
  std::atomic<unsigned> holders{0};
};

// All of this is constant-initialised, since a queue may be a global in another file.
constinit std::array<Counter, 16> counters;
constinit std::atomic<unsigned> threads_seen{0};
constinit thread_local Counter* own_counter = nullptr;
constinit thread_local unsigned own_depth = 0;

// A holder counts itself and then reads this; a fork sets this and then reads the counters. All
// four steps are seq_cst, so one of the two sees the other.
constinit std::atomic<bool> forking{false};
constinit std::mutex fork_mutex;  // Held for as long as `forking` is set.

constinit std::mutex watches_mutex;  // Taken only with forks held off.
constinit List<ForkWatch> watches;

void before_fork() noexcept {
  if (own_depth > 0) --own_counter->holders;  // A thread cannot wait for itself.
  fork_mutex.lock();
  forking = true;
  for (const Counter& counter : counters) {
    while (counter.holders > 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void after_fork() noexcept {
  if (own_depth > 0) ++own_counter->holders;
  forking = false;
  fork_mutex.unlock();
}

void after_fork_in_child() noexcept {
  // Threads that were about to step back are gone, and their counts are not.
  for (Counter& counter : counters) counter.holders = 0;
  after_fork();
  ForkWatch::run_all();
}

// Registered early, so that the program's own fork handlers run outside these and may use queues.
// Those of fork_repair.h come earlier still, since a thread that has the disk may need a queue's
// mutex.
const int kRegistrationError = pthread_atfork(before_fork, after_fork, after_fork_in_child);

}  // namespace

void hold_off_forks() noexcept {
  if (own_depth++ > 0) return;
  if (own_counter == nullptr) own_counter = &counters[threads_seen++ % counters.size()];
  for (++own_counter->holders; forking; ++own_counter->holders) {
    --own_counter->holders;
    const std::lock_guard until_forked(fork_mutex);
  }
}

void allow_forks() noexcept {
  if (--own_depth == 0) --own_counter->holders;
}

ForkWatch::ForkWatch(std::function<void()> in_child) : in_child_(std::move(in_child)) {
  if (kRegistrationError != 0) {
    throw std::system_error(kRegistrationError, std::generic_category(), "weir: pthread_atfork");
  }
  const NoFork no_fork;
  const std::lock_guard lock(watches_mutex);
  watches.append(*this);
}

ForkWatch::~ForkWatch() {
  const NoFork no_fork;
  const std::lock_guard lock(watches_mutex);
  watches.remove(*this);
}

void ForkWatch::run_all() noexcept {
  watches.for_each([](const ForkWatch& watch) { watch.in_child_(); });
}

}  // namespace weir::internal
