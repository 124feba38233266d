#include "weir/internal/spill/log.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "engine/src/spill/checksum.h"
#include "engine/src/spill/disk_space.h"
#include "engine/src/spill/disk_stream.h"
#include "engine/src/spill/fork_guard.h"

namespace weir::internal {

// Comes before each payload. No other process reads it, so it needs no version or byte order.
struct SpillLog::Header {
  std::uint32_t header_crc;
  std::uint32_t payload_crc;
  std::uint32_t payload_size;
  // What the log had appended before it. After damage, these tell how much was skipped.
  std::uint32_t count_before;
  std::uint64_t bytes_before;
  std::uint64_t bytes;
  Duration::rep deadline;
};

namespace {

constexpr Duration::rep kNoDeadline = Duration::max().count();
constexpr std::uint64_t kLargestPayload = std::numeric_limits<std::uint32_t>::max();

}  // namespace

SpillLog::InCodec::InCodec() noexcept { allow_forks(); }
SpillLog::InCodec::~InCodec() { hold_off_forks(); }

SpillLog::SpillLog(DiskBuffer& disk) : space_(*disk.space_) {
  fork_watch_ = std::make_unique<ForkWatch>([this] { start_over_in_child(); });
}

SpillLog::~SpillLog() {
  const NoFork no_fork;
  stream_.reset();
  space_.release(lent_bytes_);
}

void SpillLog::lock() {
  mutex_.lock();
  hold_off_forks();
  holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);  // Only its writer cares.
}

void SpillLog::unlock() noexcept {
  if (std::exchange(forked_under_lock_, false)) leave_all_to_parent();
  holder_.store({}, std::memory_order_relaxed);  // As in lock().
  allow_forks();
  mutex_.unlock();
}

void SpillLog::start_over_in_child() noexcept {
  // If it was the codec that forked, its call goes on and still needs the buffers.
  forked_under_lock_ = locked_by_this_thread();
  if (forked_under_lock_) return;
  std::construct_at(&mutex_);  // Its holder, if it had one, is not in this process.
  holder_ = std::thread::id();
  leave_all_to_parent();
}

void SpillLog::leave_all_to_parent() noexcept {
  left_to_parent_ += held();
  removed_ = appended_;
  front_.reset();
  stream_.reset();
}

// Covers the stream and the position too, so that an intact record from the wrong place fails:
// one that a lost write left behind, or one inside another's payload.
WEIR_INLINE std::uint32_t SpillLog::checksum(const Header& header,
                                             std::uint64_t position) const noexcept {
  // Word by word, since a wide read of narrow fields that were just written has to wait for them.
  const std::array words{std::uint64_t{header.payload_crc} << 32U | header.payload_size,
                         std::uint64_t{header.count_before},
                         header.bytes_before,
                         header.bytes,
                         static_cast<std::uint64_t>(header.deadline),
                         salt_,
                         position};
  return checksum_of({reinterpret_cast<const char*>(words.data()), sizeof words});
}

SpillWriter& SpillLog::draft() {
  static_assert(sizeof(Header) == kSpillHeaderBytes);
  if (!stream_) {
    stream_ = std::make_unique<DiskStream>(space_);
    salt_ = space_.new_salt();
  }
  stream_->abandon();
  const Header placeholder{};
  stream_->write(&placeholder, sizeof placeholder);
  return *stream_;
}

PushStatus SpillLog::commit(const MessageInfo& info) {
  const std::span<char> record = stream_->draft();
  const std::string_view payload(record.data() + sizeof(Header), record.size() - sizeof(Header));
  PushStatus status = PushStatus::kDiskLimit;
  if (record.size() > space_.max_bytes() || payload.size() > kLargestPayload) {
    status = PushStatus::kTooLarge;
  } else if (stream_->reserve_draft()) {
    Header header{
        .header_crc = 0,
        .payload_crc = checksum_of(payload),
        .payload_size = static_cast<std::uint32_t>(payload.size()),
        .count_before = static_cast<std::uint32_t>(appended_.count),
        .bytes_before = appended_.bytes,
        .bytes = info.bytes,
        .deadline = info.deadline ? info.deadline->time_since_epoch().count() : kNoDeadline};
    header.header_crc = checksum(header, stream_->write_position());
    std::memcpy(record.data(), &header, sizeof header);
    status = stream_->commit_reserved();
  }
  if (status == PushStatus::kAccepted) {
    appended_ += {1, info.bytes};
  } else {
    abandon();
  }
  return status;
}

void SpillLog::abandon() noexcept {
  if (empty()) stream_.reset();
  if (stream_) stream_->abandon();
}

// Moves to the next intact header, which is the very next byte unless there is damage.
std::optional<SpillLog::Header> SpillLog::read_header() {
  for (; stream_->size() >= sizeof(Header); stream_->skip(1)) {
    Header header{};
    std::memcpy(&header, stream_->peek(sizeof header).data(), sizeof header);
    const std::uint32_t missed = header.count_before - static_cast<std::uint32_t>(removed_.count);
    if (missed < held().count && header.payload_size <= stream_->size() - sizeof header &&
        header.header_crc == checksum(header, stream_->read_position())) {
      if (missed > 0) lose({missed, header.bytes_before - removed_.bytes});
      return header;
    }
  }
  lose(held());
  return std::nullopt;
}

const SpillRecord* SpillLog::front() {
  if (front_) return &*front_;
  for (abandon(); !empty(); abandon()) {
    const std::optional<Header> header = read_header();
    if (!header) continue;
    const std::string_view payload =
        stream_->peek(sizeof(Header) + header->payload_size).substr(sizeof(Header));
    front_ = SpillRecord{{.bytes = header->bytes}, payload};
    if (header->deadline != kNoDeadline) {
      front_->info.deadline = TimePoint(Duration(header->deadline));
    }
    if (checksum_of(payload) == header->payload_crc) return &*front_;
    pop_as_corrupt();
  }
  return nullptr;
}

void SpillLog::pop() noexcept { end_loan(pop_on_loan()); }

std::uint64_t SpillLog::pop_on_loan() noexcept {
  const std::size_t size = sizeof(Header) + front_->payload.size();
  removed_ += {1, front_->info.bytes};
  lent_bytes_ += size;
  stream_->skip_keeping_share(size);
  front_.reset();
  if (empty()) stream_.reset();
  return size;
}

void SpillLog::end_loan(std::uint64_t disk_bytes) noexcept {
  lent_bytes_ -= disk_bytes;
  space_.release(disk_bytes);
}

Watchers<NativeSync>& SpillLog::watchers() noexcept { return space_.watchers; }

void SpillLog::pop_as_corrupt() noexcept {
  count_corrupt({1, front_->info.bytes});
  pop();
}

void SpillLog::lose(Level lost) noexcept {
  count_corrupt(lost);
  removed_ += lost;
}

void SpillLog::count_corrupt(Level lost) noexcept {
  corrupt_ += lost;
  unreported_ += lost;
  space_.count_corrupt(lost.count);
}

std::size_t SpillLog::memory_bytes() const noexcept {
  return sizeof(ForkWatch) + (stream_ ? stream_->memory_bytes() : 0);
}

}  // namespace weir::internal
