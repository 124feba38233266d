#include "tests/support/threads.h"

#include <gtest/gtest.h>

#include <fstream>
#include <string>

namespace weir::test {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::microseconds kNap{200};

thread_local Stall* own_stall = nullptr;

bool is_asleep(pid_t thread) {
  std::string line;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), line);
  return line.find(") S ") != std::string::npos;
}

}  // namespace

void await_sleep(pid_t thread, const std::function<bool()>& is_done) {
  const auto end = steady_clock::now() + kPatience;
  // Once could be a lock that it met on its way.
  for (int seen = 0; seen < 10 && !is_done(); seen += is_asleep(thread) ? 1 : 0) {
    ASSERT_TRUE(steady_clock::now() < end) << "a waiting call never slept";
    std::this_thread::sleep_for(kNap);
  }
}

void repeat_race(int most, const std::function<void(int)>& round) {
  const auto end = steady_clock::now() + std::chrono::milliseconds(250);
  for (int index = 0; index < most && !::testing::Test::HasFailure(); ++index) {
    round(index);
    if (steady_clock::now() > end) return;
  }
}

Stall::Stall(std::function<void()> call)
    : thread_([this, call = std::move(call)] {
        own_stall = this;
        call();
      }) {}

void Stall::here() {
  own_stall->arrival_.set_value();
  const auto end = steady_clock::now() + kPatience;
  while (!own_stall->released_) {
    ASSERT_TRUE(steady_clock::now() < end) << "a stopped call held up the test";
    std::this_thread::sleep_for(kNap);
  }
}

bool Stall::is_reached(std::chrono::nanoseconds within) const { return is_ready(arrived_, within); }

void Stall::release() { released_ = true; }

void Stall::finish() {
  release();
  if (thread_.joinable()) thread_.join();
}

}  // namespace weir::test
