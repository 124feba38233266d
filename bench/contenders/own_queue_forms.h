// What a user states about a queue, and which of the forms in <weir/bench.h> it has.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <utility>

#include "weir/options.h"

namespace weir::bench {

struct OwnQueueFacts {
  bool one_order = true;  // Between producers. Each producer's own order is always audited.
  bool lock_free = false;
  bool single_producer = false;
  bool single_consumer = false;  // Evicting counts as consuming.
};

template <class Queue, class T>
concept KeepsLimits = requires(Queue& queue, T message) {
  queue.try_push(std::move(message), std::uint64_t());
};

template <class Queue, class T>
concept Evicts = std::constructible_from<Queue, const Limits&, void (*)(T&&)>;

template <class Queue, class T>
concept Waits = requires(Queue& queue, T message) {
  queue.pop_for(message, std::chrono::microseconds());
};

}  // namespace weir::bench
