#include "bench/workload/trace.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include <absl/strings/str_cat.h>
#include "bench/workload/workload.h"

namespace weir::bench {
namespace {

constexpr std::size_t kTraceBufferBytes = std::size_t{64} * 1024;

// The key's bytes follow it.
struct [[gnu::packed]] StoredRow {
  std::int64_t time;
  std::uint64_t bytes;
  std::uint16_t flow;
  std::uint16_t key_length;
};
static_assert(kLongestKey < kTraceBufferBytes / 2);

absl::Status copy_failure(const std::string& action) {
  return absl::UnavailableError(
      absl::StrCat("cannot ", action, ": ", std::generic_category().message(errno)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Trace>> Trace::create(const std::string& folder) {
  std::string path = folder + "/weir-trace-XXXXXX";
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) return copy_failure("create the trace's working copy in " + folder);
  ::unlink(path.c_str());
  return std::make_unique<Trace>(descriptor);
}

Trace::~Trace() { ::close(descriptor_); }

absl::Status Trace::append(const TraceRow& row) {
  const StoredRow stored{row.time.count(), row.bytes, row.flow,
                         static_cast<std::uint16_t>(row.key.size())};
  pending_.append(reinterpret_cast<const char*>(&stored), sizeof stored).append(row.key);
  if (rows_++ == 0) earliest_ = latest_ = previous_ = row.time;
  if (row.time != previous_) ++(row.time < previous_ ? steps_back_ : steps_forward_);
  rows_at_last_time_ = row.time == previous_ ? rows_at_last_time_ + 1 : 1;
  previous_ = row.time;
  earliest_ = std::min(earliest_, row.time);
  latest_ = std::max(latest_, row.time);
  size_ += sizeof stored + row.key.size();
  total_bytes_ += static_cast<double>(row.bytes);
  has_keys_ = has_keys_ || !row.key.empty();
  return pending_.size() < kTraceBufferBytes ? absl::OkStatus() : write_pending();
}

absl::Status Trace::write_pending() {
  for (std::size_t done = 0; done < pending_.size();) {
    const ssize_t written = ::write(descriptor_, pending_.data() + done, pending_.size() - done);
    if (written < 0 && errno != EINTR) return copy_failure("write the trace's working copy");
    if (written > 0) done += static_cast<std::size_t>(written);
  }
  pending_.clear();
  return absl::OkStatus();
}

Duration Trace::span() const {
  return latest_ - earliest_ + tick_ - tick_ / std::max<Duration::rep>(rows_at_last_time_, 1);
}

double Trace::mean_rate() const {
  if (span() == Duration::zero()) return static_cast<double>(rows_);
  return static_cast<double>(rows_ - 1) / to_seconds(span());
}

bool Trace::Cursor::next(TraceRow& row) {
  StoredRow stored{};
  if (!buffer_at_least(sizeof stored)) return false;
  std::memcpy(&stored, buffer_.data() + used_, sizeof stored);
  used_ += sizeof stored;
  if (!buffer_at_least(stored.key_length)) return false;
  row = {Duration(std::int64_t{stored.time}) - trace_->earliest_,
         stored.bytes,
         {buffer_.data() + used_, stored.key_length},
         stored.flow};
  used_ += stored.key_length;
  return true;
}

bool Trace::Cursor::buffer_at_least(std::size_t bytes) {
  while (buffer_.size() - used_ < bytes) {
    buffer_.erase(0, used_);
    used_ = 0;
    const std::size_t kept = buffer_.size();
    buffer_.resize(std::min<std::uint64_t>(kTraceBufferBytes, kept + end_ - file_offset_));
    const ssize_t got = ::pread(trace_->descriptor_, buffer_.data() + kept, buffer_.size() - kept,
                                static_cast<off_t>(file_offset_));
    const std::size_t added = got > 0 ? static_cast<std::size_t>(got) : 0;
    buffer_.resize(kept + added);
    file_offset_ += added;
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
  }
  return true;
}

}  // namespace weir::bench
