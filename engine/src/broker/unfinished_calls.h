// Counts calls that have let go of an object's lock and still have work to do in that object.
//
// Another thread may already have seen what such a call delivered, and may destroy the object. So
// the destructor takes the lock once, and then waits here.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace weir::internal {

class UnfinishedCalls {
 public:
  // Make it under the lock. Its destruction is the call's last use of the object.
  class Entry {
   public:
    explicit Entry(UnfinishedCalls& calls) noexcept : calls_(calls) { ++calls_.count_; }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { --calls_.count_; }

   private:
    UnfinishedCalls& calls_;
  };

  // Polls, because a notification would be one more use of the object.
  void wait() const noexcept {
    while (count_ > 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

 private:
  std::atomic<unsigned> count_{0};
};

}  // namespace weir::internal
