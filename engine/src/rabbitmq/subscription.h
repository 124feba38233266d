// A consuming channel, as its queue knows it. Guarded by the queue's lock.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <utility>

#include "rabbitmq/ready_list.h"
#include "rabbitmq/sequence_map.h"

namespace weir::rabbitmq::internal {

struct Unacked {
  Unacked(Entry&& delivered, bool was_pushed) noexcept
      : entry(std::move(delivered)), pushed(was_pushed) {}

  Entry entry;
  bool pushed;  // Otherwise it was taken by get().
};

struct Subscription {
  SequenceMap<Unacked> unacked;        // By delivery tag.
  std::uint64_t received_through = 0;  // Pushed messages with later tags wait for receive().
  std::uint64_t prefetch = 0;          // 0 while it is not subscribed.
  std::uint64_t pushed_unacked = 0;
  bool closed = false;

  std::uint32_t waiters = 0;
  std::condition_variable_any arrival;

  [[nodiscard]] bool has_credit() const noexcept { return pushed_unacked < prefetch; }
};

}  // namespace weir::rabbitmq::internal
