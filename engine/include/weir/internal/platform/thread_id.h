// Who is calling: an id for each live thread, and the id of the process.
// An exiting thread leaves its id to the next, with all that the queues keep under it.
#pragma once

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <new>

namespace weir::internal {

// The address of a seat, so ids differ even where two shared libraries each have their own seats.
using ThreadId = std::uintptr_t;
using ProcessId = std::uint32_t;

inline constexpr ThreadId kNoThread = 0;
// Stands for any thread that is exiting, or for which there was no memory.
inline constexpr ThreadId kSomeThread = 1;

class ThreadIds {
 public:
  // kNoThread until assign() has given this thread an id.
  static ThreadId current() noexcept { return current_; }

  [[gnu::noinline]] static ThreadId assign() noexcept {
    if (current_ != kNoThread) return current_;
    if (serial_ == 0) serial_ = ++last_serial_;
    const Hooks& hooks = Hooks::get();
    Seat* const seat = farewells_ == 0 && hooks.has_key ? take_seat() : nullptr;
    if (seat == nullptr) return kSomeThread;
    if (pthread_setspecific(hooks.key, seat) != 0) {
      vacate(*seat);
      return kSomeThread;
    }
    return current_ = reinterpret_cast<ThreadId>(seat);
  }

  // Differs between threads that have had the same id. 0 until assign() has been called.
  static std::uint32_t serial() noexcept { return serial_; }

  // False for a thread that fork() has left behind. Relaxed: it changes only in a lone thread.
  static bool is_here(ThreadId id) noexcept {
    return id == kSomeThread ||
           reinterpret_cast<const Seat*>(id)->load(std::memory_order_relaxed) == process();
  }

  static ProcessId process() noexcept { return Hooks::get().process; }

 private:
  // The process in which its thread lives, or 0 if it is free.
  using Seat = std::atomic<ProcessId>;

  struct Row {
    std::array<Seat, 256> seats;
    std::atomic<Row*> next;
  };

  // A key's destructor also runs for a thread whose first call is from another key's destructor,
  // which that of a thread_local does not.
  struct Hooks {
    static Hooks& get() noexcept {
      static Hooks hooks;
      return hooks;
    }
    Hooks() noexcept : has_key(pthread_key_create(&key, on_exit) == 0) {
      pthread_atfork(nullptr, nullptr, on_fork);
    }
    // This code may be about to be unloaded.
    ~Hooks() {
      if (has_key.exchange(false)) pthread_key_delete(key);
    }

    pthread_key_t key{};
    std::atomic<bool> has_key;
    ProcessId process = static_cast<ProcessId>(getpid());
  };

  static Seat* take_seat() noexcept {
    for (Row* row = &first_row_; row != nullptr; row = row_after(*row)) {
      for (Seat& seat : row->seats) {
        ProcessId free = 0;
        // [seat-taken] acquire; pairs with [seat-left], so the last owner's state is ours to use.
        if (seat.load(std::memory_order_relaxed) == free &&
            seat.compare_exchange_strong(free, process(), std::memory_order_acquire)) {
          return &seat;
        }
      }
    }
    return nullptr;
  }

  static Row* row_after(Row& row) noexcept {
    Row* next = row.next;
    if (next != nullptr) return next;
    Row* const added = new (std::nothrow) Row{};
    if (row.next.compare_exchange_strong(next, added)) return added;
    delete added;
    return next;
  }

  // [seat-left] release; pairs with [seat-taken].
  static void vacate(Seat& seat) noexcept { seat.store(0, std::memory_order_release); }

  // The thread keeps its id for one more round, in which other keys' destructors may still push.
  static void on_exit(void* seat) noexcept {
    if (farewells_++ == 0 && pthread_setspecific(Hooks::get().key, seat) == 0) return;
    current_ = kNoThread;
    vacate(*static_cast<Seat*>(seat));
  }

  static void on_fork() noexcept {
    Hooks::get().process = static_cast<ProcessId>(getpid());
    if (current_ != kNoThread) *reinterpret_cast<Seat*>(current_) = process();
  }

  static constinit inline Row first_row_{};
  static constinit inline thread_local ThreadId current_ = kNoThread;
  static constinit inline std::atomic<std::uint32_t> last_serial_{0};
  static constinit inline thread_local std::uint32_t serial_ = 0;
  static constinit inline thread_local int farewells_ = 0;
};

}  // namespace weir::internal
