// The mutex peer's disk: messages in order in a file, with buffers as large as a DiskBuffer's and
// in the same folder. For one thread at a time.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "bench/contenders/message.h"
#include "weir/clock.h"

namespace weir::bench {

struct DatedMessage {
  MessageId id = 0;
  TimePoint deadline{};
};

class OverflowFile {
 public:
  // Throws std::system_error.
  OverflowFile();
  OverflowFile(const OverflowFile&) = delete;
  OverflowFile& operator=(const OverflowFile&) = delete;
  ~OverflowFile();

  [[nodiscard]] bool empty() const {
    return unread_.empty() && block_sizes_.empty() && gathered_ == 0;
  }

  // Writes the id's text. False if the disk refuses.
  bool append(DatedMessage message);
  // There must be one. A block that cannot be read gives one id that nobody sent.
  DatedMessage remove();

 private:
  bool write_block();
  bool read_block();

  int file_ = -1;
  // Oldest first, messages are in `unread_`, then in the file, then in `write_buffer_`.
  std::vector<std::byte> read_buffer_;
  std::span<const std::byte> unread_;
  std::deque<std::size_t> block_sizes_;  // Each block in the file holds whole messages.
  off_t head_ = 0;
  off_t tail_ = 0;
  std::vector<std::byte> write_buffer_;
  std::size_t gathered_ = 0;
};

}  // namespace weir::bench
