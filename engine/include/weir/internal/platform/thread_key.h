// Who is calling. A thread's key is made of its thread pointer and its id in the kernel, so every
// shared library works out the same one, and nothing has to run when the thread exits.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "weir/internal/platform/cpu.h"

namespace weir::internal {

// What a thread has looked up last, and the tag under which that is still right.
struct Memo {
  std::uint64_t tag = 0;
  void* pointer = nullptr;
};

class ThreadKey {
 public:
  // One for the thread as a producer, and one as a consumer.
  WEIR_INLINE static Memo& memo(int which) noexcept { return memos_[which]; }
  // For the tags of a new queue. No counter would do, since each shared library may have its own.
  // Queues at one address differ in time, and any other two agree by a chance of one in 2^64.
  static std::uint64_t new_name(std::uintptr_t address) noexcept {
    return Cpu::quick_time() * 0x9e3779b97f4a7c15 + address * 3;
  }

  // No thread's key until renew() has been called, and again after a fork().
  WEIR_INLINE static std::uint64_t cached() noexcept { return Cpu::thread_pointer() + offset_; }

  static std::uint64_t renew() noexcept {
    const auto id = static_cast<std::uint64_t>(syscall(SYS_gettid));
    const std::uint64_t key = Cpu::thread_pointer() / kLineBytes << kIdBits | id;
    offset_ = key - Cpu::thread_pointer();
    return key;
  }

  // If two different keys share a thread pointer, the older thread has exited.
  static bool share_a_pointer(std::uint64_t key, std::uint64_t other) noexcept {
    return key >> kIdBits == other >> kIdBits;
  }

  static bool has_exited(std::uint64_t key) noexcept {
    const std::uint64_t id = key % (std::uint64_t{1} << kIdBits);
    return syscall(SYS_tgkill, getpid(), id, 0) != 0 && errno == ESRCH;
  }

 private:
  static constexpr int kIdBits = 22;  // Linux's PID_MAX_LIMIT.

  // An offset and not the key: a compiler may keep this variable's address while a fiber changes
  // threads, and the sum is then nobody's key.
  static constinit inline thread_local std::uint64_t offset_ = 0;
  static constinit inline thread_local Memo memos_[2];
};

}  // namespace weir::internal
