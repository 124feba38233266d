// One queue's spilled messages: a FIFO of checksummed records in a DiskBuffer.
//
// Threads: every call needs lock(), which is also the lock of the queue's disk part.
// Failure: calls that allocate may throw std::bad_alloc, and then lose nothing.
// fork(): it waits until the lock is free or its holder is in the codec. In the child the log is
//   unlocked and empty, and what it held is counted in left_to_parent().
#pragma once

#include <memory>
#include <thread>

#include "weir/internal/platform/level.h"
#include "weir/internal/waiting/watchers.h"
#include "weir/results.h"
#include "weir/spill_codec.h"
#include "weir/spill_disk.h"

namespace weir::internal {

class DiskStream;
class ForkWatch;

struct SpillRecord {
  MessageInfo info;
  std::string_view payload;
};

class SpillLog {
 public:
  // Spans a call of the user's codec under the lock. A fork() does not wait for a codec, which may
  // itself be waiting for the thread that forks. So the queue's counters must add up meanwhile.
  class InCodec {
   public:
    InCodec() noexcept;
    InCodec(const InCodec&) = delete;
    InCodec& operator=(const InCodec&) = delete;
    ~InCodec();
  };

  explicit SpillLog(DiskBuffer& disk);
  SpillLog(const SpillLog&) = delete;
  SpillLog& operator=(const SpillLog&) = delete;
  ~SpillLog();

  void lock();
  void unlock() noexcept;
  // Needs no lock. Relaxed: a thread can find its own id here only if it wrote it.
  [[nodiscard]] bool locked_by_this_thread() const noexcept {
    return holder_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

  // Starts a record, in place of any that was not committed. The payload goes to the writer.
  SpillWriter& draft();

  // Appends the draft, or answers kTooLarge, kDiskLimit or kDiskError and forgets it.
  PushStatus commit(const MessageInfo& info);
  void abandon() noexcept;

  // The oldest intact record, or null; valid until it is popped. Damaged
  // records before it are dropped and counted.
  const SpillRecord* front();

  // Each removes the record that front() gave.
  void pop() noexcept;
  void pop_as_corrupt() noexcept;
  // Returns the record's share of the disk limit, which stays taken until end_loan().
  std::uint64_t pop_on_loan() noexcept;
  void end_loan(std::uint64_t disk_bytes) noexcept;  // Needs no lock.

  [[nodiscard]] Watchers<NativeSync>& watchers() noexcept;  // Of the disk. Needs no lock.

  [[nodiscard]] bool has_unreported() const noexcept { return unreported_.count != 0; }
  // What was lost since the last call.
  Level take_unreported() noexcept { return std::exchange(unreported_, {}); }

  [[nodiscard]] bool empty() const noexcept { return appended_.count == removed_.count; }
  [[nodiscard]] Level held() const noexcept { return appended_ - removed_; }
  [[nodiscard]] Level appended() const noexcept { return appended_; }
  [[nodiscard]] std::uint64_t first_position() const noexcept { return removed_.count; }
  [[nodiscard]] Level corrupt() const noexcept { return corrupt_; }
  [[nodiscard]] Level left_to_parent() const noexcept { return left_to_parent_; }
  [[nodiscard]] std::size_t memory_bytes() const noexcept;

 private:
  struct Header;

  [[nodiscard]] std::uint32_t checksum(const Header& header, std::uint64_t position) const noexcept;
  std::optional<Header> read_header();
  void lose(Level lost) noexcept;
  void count_corrupt(Level lost) noexcept;
  void start_over_in_child() noexcept;
  void leave_all_to_parent() noexcept;

  DiskSpace& space_;
  std::unique_ptr<DiskStream> stream_;  // Null while empty, so that an idle log holds no buffers.
  std::uint64_t salt_ = 0;
  Level corrupt_;
  Level unreported_;
  Level left_to_parent_;

  // What both sides write is in one cache line, and what only readers write is in the next.
  alignas(kLineBytes) Lock mutex_;
  std::atomic<std::thread::id> holder_{};
  bool forked_under_lock_ = false;
  Level appended_;
  Level removed_;
  alignas(kLineBytes) std::optional<SpillRecord> front_;
  std::atomic<std::uint64_t> lent_bytes_{0};
  std::unique_ptr<ForkWatch> fork_watch_;
};

}  // namespace weir::internal
