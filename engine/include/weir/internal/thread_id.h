// Small numbers for the threads that are alive. An exiting thread leaves its number to the next.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weir::internal {

// The address of a flag, so ids differ even where two shared libraries each have their own flags.
using ThreadId = std::uintptr_t;
inline constexpr ThreadId kNoThreadId = 0;

class ThreadIds {
 public:
  // kNoThreadId until assign() has given this thread one.
  static ThreadId current() noexcept { return current_; }

  // Gives none to a thread that is exiting, or that came while 4,096 others had one.
  [[gnu::noinline]] static ThreadId assign() noexcept {
    if (!asked_) {
      asked_ = true;
      static thread_local const Tenancy tenancy;
    }
    return current_;
  }

 private:
  class Tenancy {
   public:
    Tenancy() noexcept {
      for (std::atomic<bool>& flag : taken_) {
        // [id-taken] acquire; pairs with [id-left], so the last owner's state is ours to use.
        if (!flag.load(std::memory_order_relaxed) &&
            !flag.exchange(true, std::memory_order_acquire)) {
          flag_ = &flag;
          break;
        }
      }
      current_ = reinterpret_cast<ThreadId>(flag_);
    }
    Tenancy(const Tenancy&) = delete;
    Tenancy& operator=(const Tenancy&) = delete;

    ~Tenancy() {
      current_ = kNoThreadId;
      // [id-left] release; pairs with [id-taken].
      if (flag_ != nullptr) flag_->store(false, std::memory_order_release);
    }

   private:
    std::atomic<bool>* flag_ = nullptr;
  };

  static constinit inline std::array<std::atomic<bool>, 4096> taken_{};
  static constinit inline thread_local ThreadId current_ = kNoThreadId;
  static constinit inline thread_local bool asked_ = false;
};

}  // namespace weir::internal
