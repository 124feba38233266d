// One queue's spilled messages: a FIFO of checksummed records in a DiskBuffer.
//
// Not thread-safe; its queue's lock guards it. Calls that allocate may throw std::bad_alloc, and
// then lose nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "weir/results.h"
#include "weir/spill_codec.h"
#include "weir/spill_disk.h"

namespace weir::internal {

class DiskStream;

struct SpillRecord {
  MessageInfo info;
  std::string_view payload;
};

// A number of messages, and the sum of their stated sizes modulo 2^64.
struct SpillTally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  void operator+=(SpillTally other) noexcept {
    count += other.count;
    bytes += other.bytes;
  }
};

class SpillLog {
 public:
  explicit SpillLog(DiskBuffer& disk);
  SpillLog(const SpillLog&) = delete;
  SpillLog& operator=(const SpillLog&) = delete;
  ~SpillLog();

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

  // What was lost since the last call.
  SpillTally take_unreported() noexcept { return std::exchange(unreported_, {}); }

  [[nodiscard]] bool empty() const noexcept { return appended_.count == removed_.count; }
  [[nodiscard]] SpillTally held() const noexcept {
    return {appended_.count - removed_.count, appended_.bytes - removed_.bytes};
  }
  [[nodiscard]] SpillTally appended() const noexcept { return appended_; }
  [[nodiscard]] SpillTally corrupt() const noexcept { return corrupt_; }
  [[nodiscard]] std::size_t memory_bytes() const noexcept;

 private:
  struct Header;

  [[nodiscard]] std::uint32_t checksum(const Header& header, std::uint64_t position) const noexcept;
  std::optional<Header> read_header();
  void lose(SpillTally lost) noexcept;
  void count_corrupt(SpillTally lost) noexcept;

  DiskSpace& space_;
  std::unique_ptr<DiskStream> stream_;  // Null while empty, so that an idle log holds no buffers.
  std::uint64_t salt_ = 0;
  SpillTally appended_;
  SpillTally removed_;
  SpillTally corrupt_;
  SpillTally unreported_;
  std::optional<SpillRecord> front_;
};

}  // namespace weir::internal
