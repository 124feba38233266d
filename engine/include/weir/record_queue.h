// A LaneQueue for records of bytes, which are written and read in place. See docs/records.md.
//
// Order, limits, emptiness and eviction: as LaneQueue's. max_bytes counts the records' own bytes.
// Memory: close to max_bytes, and reused, so a steady flow allocates nothing.
// Progress: as LaneQueue's. A thread that stops inside `fill` or `read` keeps only its own record.
//
// Its other calls are those of record_push_calls.h and upkeep_calls.h.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "weir/internal/core/core.h"
#include "weir/internal/lanes/lane_handle.h"
#include "weir/internal/lanes/lanes.h"
#include "weir/internal/no_options.h"
#include "weir/internal/track/record_cells.h"
#include "weir/memory_pool.h"
#include "weir/options.h"
#include "weir/pop_calls.h"
#include "weir/record_push_calls.h"
#include "weir/upkeep_calls.h"

namespace weir {

// As Sink. The bytes are good until it returns.
using RecordSink = std::function<void(std::span<const std::byte>, DropReason)>;

template <class Read>
concept ReadsRecord = std::invocable<Read&, std::span<const std::byte>>;

template <class Sync>
class BasicRecordQueue
    : public RecordPushCalls<BasicRecordQueue<Sync>>,
      private PopCalls<BasicRecordQueue<Sync>, internal::PinnedRecord<Sync>, Sync>,
      public UpkeepCalls<BasicRecordQueue<Sync>> {
  using Store = internal::Lanes<internal::RecordCells<Sync>, Sync>;
  using Pinned = internal::PinnedRecord<Sync>;
  using Pops = PopCalls<BasicRecordQueue, Pinned, Sync>;

 public:
  // A lane of its own, for one thread or fiber at a time. What it has pushed is delivered even
  // after it is gone. It must not outlive the queue.
  class Producer : public RecordPushCalls<Producer> {
    friend BasicRecordQueue;
    friend RecordPushCalls<Producer>;
    explicit Producer(Store& store) : handle_(store) {}
    WEIR_INLINE internal::Way<Store> inlet() noexcept { return handle_.way(); }

    internal::LaneHandle<Store> handle_;
  };

  WEIR_INLINE BasicRecordQueue() : BasicRecordQueue(Options{}) {}
  explicit BasicRecordQueue(internal::NoOptions /*defaults*/) : BasicRecordQueue() {}
  // Throws as Queue does.
  WEIR_INLINE explicit BasicRecordQueue(const Options& options, RecordSink sink = {})
      : core_(options, adapt(std::move(sink)), nullptr) {}

  // Throws std::bad_alloc.
  [[nodiscard]] Producer producer() { return Producer(core_.store); }

  // These are Queue's pops, but they call `read(record)`, whose bytes are good until it returns. If
  // it throws, that record counts as delivered and the exception passes on.

  template <ReadsRecord Read>
  WEIR_INLINE bool try_pop(Read&& read) {
    const std::optional<Pinned> record = Pops::try_pop();
    if (record) read(record->bytes());
    return record.has_value();
  }
  template <ReadsRecord Read>
  PopStatus pop(Read&& read, const StopToken& stop = {}) {
    return deliver(Pops::pop(stop), read);
  }
  template <ReadsRecord Read, class Deadline>
  PopStatus pop_until(Read&& read, Deadline deadline, const StopToken& stop = {}) {
    return deliver(Pops::pop_until(deadline, stop), read);
  }
  template <ReadsRecord Read, class Timeout>
  PopStatus pop_for(Read&& read, Timeout timeout, const StopToken& stop = {}) {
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
  using Pops::front;
  using Pops::ready_fd;
  using Pops::size;

 private:
  friend RecordPushCalls<BasicRecordQueue>;
  friend Pops;
  friend UpkeepCalls<BasicRecordQueue>;

  WEIR_INLINE internal::Way<Store> inlet() noexcept { return {core_.store}; }

  static Sink<Pinned> adapt(RecordSink sink) {
    if (!sink) return {};
    return [sink = std::move(sink)](Pinned&& lost, DropReason why) { sink(lost.bytes(), why); };
  }

  template <class Read>
  static PopStatus deliver(const PopResult<Pinned>& result, Read& read) {
    if (result) read(result.value->bytes());
    return result.status;
  }

  mutable internal::Core<Store> core_;
};

using RecordQueue = BasicRecordQueue<internal::NativeSync>;

}  // namespace weir
