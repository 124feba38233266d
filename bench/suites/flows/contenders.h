// FlowQueue, and its policy behind absl::Mutex, with one face. A flow's priority is its index
// modulo the number of priorities, all weights are 1, and the limit is in bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "weir/flow_queue.h"

namespace weir::bench {

struct FlowSetup {
  std::size_t flows = 0;
  std::size_t priorities = 0;
  std::uint64_t max_bytes = 0;
  std::uint64_t least_message_bytes = 0;
};

class WeirFlows {
 public:
  explicit WeirFlows(const FlowSetup& setup)
      : queue_({.max_bytes = setup.max_bytes, .overflow = Overflow::kDropOldest}) {
    for (std::size_t i = 0; i < setup.flows; ++i) {
      flows_.push_back(
          queue_.flow(std::to_string(i), {.priority = static_cast<int>(i % setup.priorities)}));
    }
  }

  bool push(std::size_t flow, std::uint64_t message, std::uint64_t bytes) {
    return flows_[flow].push(message, bytes).accepted();
  }
  std::optional<std::uint64_t> pop() { return queue_.try_pop(); }
  [[nodiscard]] Stats stats(std::size_t flow) const { return flows_[flow].stats(); }

 private:
  FlowQueue<std::uint64_t> queue_;
  std::vector<FlowQueue<std::uint64_t>::Flow> flows_;
};

// Written for a few flows, where a scan of packed words beats a heap. It allocates nothing after
// its construction. It has no names, weights, expiry, waiting or loans to pay for.
class alignas(internal::kIsolationBytes) LockedFlows {
 public:
  static constexpr std::size_t kMostFlows = 16;

  explicit LockedFlows(const FlowSetup& setup)
      : setup_(setup),
        mask_(std::bit_ceil(setup.max_bytes / setup.least_message_bytes + 1) - 1),
        // The odd length keeps the rings out of each other's cache sets.
        entries_(setup.flows * (mask_ + kStagger)) {
    first_arrival_.fill(kNone);
  }

  bool push(std::size_t index, std::uint64_t message, std::uint64_t bytes) {
    const std::size_t priority =
        static_cast<unsigned>(index) % static_cast<unsigned>(setup_.priorities);
    Flow& flow = flows_[index];
    const absl::MutexLock lock(&mutex_);
    std::uint64_t fixed = 0;
    for (std::size_t above = priority + 1; above < setup_.priorities; ++above) {
      fixed += by_priority_[above];
    }
    if (fixed + bytes > setup_.max_bytes) {
      ++flow.rejected;
      return false;
    }
    while (bytes_ + bytes > setup_.max_bytes) evict();
    if (flow.head == flow.tail) first_arrival_[index] = arrivals_;
    at(index, flow.tail++) = {message, arrivals_++, bytes};
    held_[index] += static_cast<std::uint32_t>(bytes);
    by_priority_[priority] += bytes;
    bytes_ += bytes;
    return true;
  }

  std::optional<std::uint64_t> pop() {
    const absl::MutexLock lock(&mutex_);
    if (bytes_ == 0) return std::nullopt;
    const auto index =
        static_cast<unsigned>(std::ranges::min_element(first_arrival_) - first_arrival_.begin());
    ++flows_[index].delivered;
    return remove_first(index, index % static_cast<unsigned>(setup_.priorities));
  }

  // For when no call is in progress.
  [[nodiscard]] Stats stats(std::size_t index) const {
    const Flow& flow = flows_[index];
    return {.count = flow.tail - flow.head,
            .bytes = held_[index],
            .accepted = flow.tail,
            .delivered = flow.delivered,
            .evicted = flow.head - flow.delivered,
            .rejected = flow.rejected};
  }

 private:
  static constexpr std::uint64_t kNone = UINT64_MAX;
  static constexpr std::size_t kStagger = 10;

  struct Entry {
    std::uint64_t message;
    std::uint64_t arrival;
    std::uint64_t bytes;
  };
  struct Flow {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    std::uint64_t delivered = 0;
    std::uint64_t rejected = 0;
  };

  Entry& at(std::size_t flow, std::uint64_t position) {
    return entries_[flow * (mask_ + kStagger) + (position & mask_)];
  }

  void evict() {
    std::size_t priority = 0;
    while (by_priority_[priority] == 0) ++priority;
    std::size_t fullest = priority;
    for (std::size_t i = priority; i < setup_.flows; i += setup_.priorities) {
      if (held_[i] > held_[fullest]) fullest = i;
    }
    remove_first(fullest, priority);
  }

  std::uint64_t remove_first(std::size_t index, std::size_t priority) {
    Flow& flow = flows_[index];
    const Entry& first = at(index, flow.head++);
    first_arrival_[index] = flow.head != flow.tail ? at(index, flow.head).arrival : kNone;
    held_[index] -= static_cast<std::uint32_t>(first.bytes);
    by_priority_[priority] -= first.bytes;
    bytes_ -= first.bytes;
    return first.message;
  }

  const FlowSetup setup_;
  const std::uint64_t mask_;
  std::vector<Entry> entries_;

  // The totals come with the lock's cache line.
  alignas(internal::kIsolationBytes) absl::Mutex mutex_;
  std::uint64_t bytes_ = 0;
  std::uint64_t arrivals_ = 0;
  std::array<std::uint64_t, 3> by_priority_{};
  alignas(internal::kLineBytes) std::array<std::uint32_t, kMostFlows> held_{};
  std::array<std::uint64_t, kMostFlows> first_arrival_{};
  std::array<Flow, kMostFlows> flows_{};
};

}  // namespace weir::bench
