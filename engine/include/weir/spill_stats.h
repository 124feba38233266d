// Statistics of a spilling queue and of its disk buffer.
#pragma once

#include <cstdint>
#include <optional>
#include <system_error>

#include "weir/stats.h"

namespace weir {

// The inherited members cover memory and disk together, and going to disk is not a rejection.
// At rest, accepted = delivered + expired + corrupt + left_to_parent + count, in bytes too.
struct SpillStats : Stats {
  // The part of `count` and `bytes` that is in the disk buffer.
  std::uint64_t disk_count = 0;
  std::uint64_t disk_bytes = 0;

  // The part of `accepted` that went to the disk buffer.
  std::uint64_t spilled = 0;
  std::uint64_t spilled_bytes = 0;

  // Messages that came back damaged, or not at all, and so were not delivered.
  std::uint64_t corrupt = 0;
  std::uint64_t corrupt_bytes = 0;

  // In the child of a fork(): the messages that were on disk then, which only the parent delivers.
  std::uint64_t left_to_parent = 0;
  std::uint64_t left_to_parent_bytes = 0;
};

// Sizes here are of encoded messages with their headers, not the sizes that callers state.
struct DiskStats {
  std::optional<std::uint64_t> max_bytes{};
  std::uint64_t used_bytes = 0;  // What counts toward max_bytes, buffered or written.
  std::uint64_t peak_bytes = 0;
  std::uint64_t buffer_bytes = 0;  // Memory in the queues' write and read buffers.

  std::uint64_t writes = 0;
  std::uint64_t written_bytes = 0;
  std::uint64_t reads = 0;
  std::uint64_t read_bytes = 0;

  std::uint64_t write_errors = 0;
  std::uint64_t read_errors = 0;
  std::uint64_t corrupt = 0;     // Messages, over all queues.
  std::error_code last_error{};  // Of the latest failed write or read.
};

}  // namespace weir
