#include "bench/suites/features/overflow_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>
#include <system_error>
#include <utility>

#include "bench/suites/records/text.h"
#include "weir/spill_disk.h"

namespace weir::bench {

OverflowFile::OverflowFile() {
  const DiskOptions options = DiskBuffer().options();
  read_buffer_.resize(options.io_bytes);
  write_buffer_.resize(options.io_bytes);
  std::string path = options.directory + "/weir-bench-XXXXXX";
  file_ = mkstemp(path.data());
  if (file_ < 0) throw std::system_error(errno, std::generic_category(), options.directory);
  unlink(path.c_str());
}

OverflowFile::~OverflowFile() { close(file_); }

bool OverflowFile::append(DatedMessage message) {
  const std::size_t size = sizeof(message) + stated_bytes(message.id);
  if (gathered_ + size > write_buffer_.size() && !write_block()) return false;
  const std::span<std::byte> room = std::span(write_buffer_).subspan(gathered_, size);
  std::memcpy(room.data(), &message, sizeof(message));
  TextPayload::write(message.id, room.subspan(sizeof(message)));
  gathered_ += size;
  return true;
}

DatedMessage OverflowFile::remove() {
  DatedMessage message;
  if (unread_.empty() && !read_block()) return message;
  std::memcpy(&message, unread_.data(), sizeof(message));
  const std::size_t size = stated_bytes(message.id);
  message.id = TextPayload::read(unread_.subspan(sizeof(message), size));
  unread_ = unread_.subspan(sizeof(message) + size);
  return message;
}

bool OverflowFile::write_block() {
  if (block_sizes_.empty()) head_ = tail_ = 0;
  const ssize_t written = pwrite(file_, write_buffer_.data(), gathered_, tail_);
  if (std::cmp_not_equal(written, gathered_)) return false;
  tail_ += written;
  block_sizes_.push_back(std::exchange(gathered_, 0));
  return true;
}

bool OverflowFile::read_block() {
  if (block_sizes_.empty()) {  // What was never written need not be.
    read_buffer_.swap(write_buffer_);
    unread_ = std::span(read_buffer_).first(std::exchange(gathered_, 0));
    return true;
  }
  const std::size_t size = block_sizes_.front();
  block_sizes_.pop_front();
  const off_t offset = std::exchange(head_, head_ + static_cast<off_t>(size));
  if (std::cmp_not_equal(pread(file_, read_buffer_.data(), size, offset), size)) return false;
  unread_ = std::span(read_buffer_).first(size);
  return true;
}

}  // namespace weir::bench
