// A queue whose overflow goes to disk and comes back in order.
//
// Order: FIFO across memory and disk, for any number of threads. While anything is
//   on disk new messages follow it there, and pushes move the oldest back as memory has room.
// Limits: the Options bound the memory part, as does their pool; the DiskBuffer bounds the rest.
// Progress: while nothing is on disk, a push that fits and any try_pop are those of a Queue.
//   Everything else takes this queue's mutex, and may wait for the disk.
// Failure: a full disk or a failed write refuses the new message and loses no other. A message
//   that comes back damaged is counted and reported, never delivered.
// Not promised: persistence. Nothing outlives the queue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weir/internal/spill/tiers.h"
#include "weir/queue.h"
#include "weir/spill_codec.h"
#include "weir/spill_disk.h"
#include "weir/spill_stats.h"

namespace weir {

// Its other calls are those of pop_calls.h, which pass on an exception from the codec, and of
// upkeep_calls.h. The limits are those of the memory part: lowering them moves nothing, and their
// `overflow` must be kReject.
template <class T, SpillCodec<T> Codec = ByteCodec<T>>
class SpillQueue : public PopCalls<SpillQueue<T, Codec>, T, internal::NativeSync>,
                   public UpkeepCalls<SpillQueue<T, Codec>> {
 public:
  // `options.overflow` must be left at kReject, or this throws std::invalid_argument. The sink
  // receives expired messages.
  explicit SpillQueue(DiskBuffer& disk, const Options& options = {}, Sink<T> sink = {},
                      Codec codec = {})
      : core_(disk, options, std::move(sink), std::move(codec)) {}

  // Never waits for room. Refuses with kClosed, kTooLarge (it fits neither memory nor the disk
  // limit), kDiskLimit, kDiskError or kNoMemory, and then the argument keeps its value.
  PushResult push(T&& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    if (core_.try_push_to_memory(message, bytes, expiry)) return {};
    return {core_.push_behind_disk(message, bytes, expiry)};
  }

  PushResult push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(T(message), bytes, expiry);
  }

  // The same as push(), for code that is written for any queue.
  PushResult try_push(T&& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(std::move(message), bytes, expiry);
  }

  PushResult try_push(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return push(T(message), bytes, expiry);
  }

  // Queues the message on disk even if memory has room.
  PushResult spill(const T& message, std::uint64_t bytes, const Expiry& expiry = {}) {
    return {core_.push_to_disk(message, bytes, expiry)};
  }

 private:
  friend PopCalls<SpillQueue, T, internal::NativeSync>;
  friend UpkeepCalls<SpillQueue>;

  mutable internal::SpillTiers<T, Codec> core_;
};

}  // namespace weir
