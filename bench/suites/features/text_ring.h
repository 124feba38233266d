// Records end to end in a ring of bytes, for one thread at a time. Its user keeps their sizes, and
// keeps their sum within the capacity.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "bench/suites/records/text.h"

namespace weir::bench {

class TextRing {
 public:
  // A record may run past the capacity, so that none is ever split.
  explicit TextRing(std::size_t capacity)
      : capacity_(capacity), bytes_(capacity + TextPayload::kLargest) {}

  void write(MessageId id) {
    TextPayload::write(id, advance(tail_, stated_bytes(id)));
    ++count_;
  }

  // Checking the text stands for copying it out.
  MessageId read(std::size_t size) {
    const MessageId id = TextPayload::read(advance(head_, size));
    // Starting again keeps a short backlog in memory that is still in the cache.
    if (--count_ == 0) head_ = tail_ = 0;
    return id;
  }

 private:
  std::span<std::byte> advance(std::size_t& offset, std::size_t size) {
    const std::span<std::byte> record = std::span(bytes_).subspan(offset, size);
    offset = offset + size < capacity_ ? offset + size : 0;
    return record;
  }

  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::size_t count_ = 0;
  std::size_t capacity_;
  std::vector<std::byte> bytes_;
};

}  // namespace weir::bench
