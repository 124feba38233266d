#include "bench/program/watchdog.h"

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <utility>

namespace weir::bench {

Watchdog::Watchdog(std::string row, std::chrono::duration<double> patience, int exit_code)
    : thread_([this, name = std::move(row), patience, exit_code] {
        // In steps, so that time for which the whole process was suspended counts as one.
        constexpr int kSteps = 10;
        std::unique_lock lock(mutex_);
        for (int step = 0; step < kSteps; ++step) {
          if (changed_.wait_for(lock, patience / kSteps, [this] { return finished_; })) return;
        }
        std::cerr << name << " hung, and was stopped after " << std::ceil(patience.count())
                  << " s\n";
        std::_Exit(exit_code);
      }) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    finished_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

}  // namespace weir::bench
