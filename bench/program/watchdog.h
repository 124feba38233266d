// Ends the program when a row hangs. A thread that is stuck in a queue cannot be stopped otherwise.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace weir::bench {

class Watchdog {
 public:
  // Unless it is destroyed within `patience`, names the row and exits with `exit_code`.
  Watchdog(std::string row, std::chrono::duration<double> patience, int exit_code);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool finished_ = false;
  std::thread thread_;
};

}  // namespace weir::bench
