// A LaneQueue for records of bytes, which are written and read in place. See docs/records.md.
//
// Order, limits, emptiness and eviction: as LaneQueue's. max_bytes counts the records' own bytes.
// Memory: close to max_bytes, and reused, so a steady flow allocates nothing.
// Progress: lock-free. A thread that stops inside `fill` or `read` keeps only its own record.
//
// The pushes are declared in internal/record/record_push_calls.h, and the calls that are not
// traffic in internal/calls/upkeep_calls.h.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>

#include "weir/internal/calls/pop_calls.h"
#include "weir/internal/calls/upkeep_calls.h"
#include "weir/internal/no_options.h"
#include "weir/internal/record/record_push_calls.h"
#include "weir/memory_pool.h"
#include "weir/options.h"

namespace weir {

// As Sink. The bytes are good until it returns.
using RecordSink = std::function<void(std::span<const std::byte>, DropReason)>;

template <class Read>
concept ReadsRecord = std::invocable<Read&, std::span<const std::byte>>;

template <class Sync>
class BasicRecordQueue
    : public internal::RecordPushCalls<Sync>,
      private internal::PopCalls<BasicRecordQueue<Sync>, internal::PinnedRecord<Sync>, Sync, true>,
      public internal::UpkeepCalls<BasicRecordQueue<Sync>> {
  using Core = internal::RecordCore<Sync>;
  using Pinned = internal::PinnedRecord<Sync>;
  using Pushes = internal::RecordPushCalls<Sync>;
  using Pops = internal::PopCalls<BasicRecordQueue, Pinned, Sync, true>;

 public:
  // A lane of its own, for one thread or fiber at a time. What it has pushed is delivered even
  // after it is gone. It must not outlive the queue.
  class Producer : public Pushes {
    friend BasicRecordQueue;
    explicit Producer(Core& core) : Pushes(internal::LaneInlet<Core>(core)) {}
  };

  BasicRecordQueue() : BasicRecordQueue(Options{}) {}
  explicit BasicRecordQueue(internal::NoOptions /*defaults*/) : BasicRecordQueue() {}
  // Throws as Queue does.
  explicit BasicRecordQueue(const Options& options, RecordSink sink = {})
      : Pushes(internal::LaneInlet<Core>(core_, options)), core_(options, adapt(std::move(sink))) {}

  // Throws std::bad_alloc.
  [[nodiscard]] Producer producer() { return Producer(core_); }

  // These are Queue's pops, but they call `read(record)`, whose bytes are good until it returns. If
  // it throws, that record counts as delivered and the exception passes on.

  template <ReadsRecord Read>
  bool try_pop(Read&& read) {
    const std::optional<Pinned> record = Pops::try_pop();
    if (record) read(record->bytes());
    return record.has_value();
  }
  template <ReadsRecord Read>
  PopStatus pop(Read&& read, const std::stop_token& stop = {}) {
    return deliver(Pops::pop(stop), read);
  }
  template <ReadsRecord Read, class Deadline>
  PopStatus pop_until(Read&& read, Deadline deadline, const std::stop_token& stop = {}) {
    return deliver(Pops::pop_until(deadline, stop), read);
  }
  template <ReadsRecord Read, class Timeout>
  PopStatus pop_for(Read&& read, Timeout timeout, const std::stop_token& stop = {}) {
    return deliver(Pops::pop_for(timeout, stop), read);
  }
  template <ReadsRecord Read>
  std::size_t try_pop_batch(Budget budget, Read&& read) {
    return Pops::try_pop_batch(budget, [&read](Pinned&& record) { read(record.bytes()); });
  }

  // The elements of a batch convert to std::span<const std::byte>.
  using Pops::take;
  using Pops::wait_batch;
  using Pops::wait_batch_for;
  using typename Pops::BatchType;

  using Pops::empty;
  using Pops::expire;
  using Pops::ready_fd;
  using Pops::size;

  // The first record of some lane, even if it is overdue.
  [[nodiscard]] std::optional<MessageInfo> front() const noexcept {
    return internal::describe(core_.front());
  }

 private:
  friend Pops;
  friend internal::UpkeepCalls<BasicRecordQueue>;

  Core& outlet() const noexcept { return core_; }

  static Sink<Pinned> adapt(RecordSink sink) {
    if (!sink) return {};
    return [sink = std::move(sink)](Pinned&& lost, DropReason why) { sink(lost.bytes(), why); };
  }

  template <class Read>
  static PopStatus deliver(const PopResult<Pinned>& result, Read& read) {
    if (result) read(result.value->bytes());
    return result.status;
  }

  mutable Core core_;
};

using RecordQueue = BasicRecordQueue<internal::NativeSync>;

}  // namespace weir
