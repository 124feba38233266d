// Sends a user's own type through the contenders that can be compiled in the user's program.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "bench/contenders/locked_deque.h"
#include "bench/contenders/own_queue.h"
#include "bench/contenders/spinlock.h"
#include "bench/contenders/weir_types.h"

// The peers that can hold any movable type, if the user's compiler finds them.
#if __has_include(<xenium/vyukov_bounded_queue.hpp>)
#define WEIR_BENCH_HAS_VYUKOV
#include "bench/contenders/vyukov.h"
#endif
#if __has_include(<concurrentqueue.h>) || __has_include(<concurrentqueue/concurrentqueue.h>) || \
    __has_include(<concurrentqueue/moodycamel/concurrentqueue.h>) || __has_include(<moodycamel/concurrentqueue.h>)
#define WEIR_BENCH_HAS_MOODYCAMEL
#include "bench/contenders/moodycamel.h"
#endif
#ifdef WEIR_BENCH_HAS_TBB
#include "bench/contenders/tbb.h"
#endif

namespace weir::bench {

// Ends the program with a message: an id has no room for such a size.
[[noreturn]] void refuse_payload_size(std::uint64_t bytes);

template <class Maker>
struct OwnPayload {
  static constexpr bool kStatesItsOwnSize = true;

  // The audit's id travels beside the value.
  struct Message {
    MessageId id = 0;
    decltype(Maker::make(std::uint64_t())) value{};
  };
  using Wire = Message;

  static Message make(MessageId id) {
    Message message{.value = Maker::make(id >> kSequenceShift)};
    const std::uint64_t size = Maker::bytes(message.value);
    if (size > kLargestStatedBytes) refuse_payload_size(size);
    message.id = id - stated_bytes(id) + size;
    return message;
  }
  static MessageId id(const Message& message) noexcept { return message.id; }
  static std::uint64_t bytes(const Message& message) noexcept { return stated_bytes(message.id); }
  static Wire&& to_wire(Message&& message) noexcept { return std::move(message); }
  static Message from_wire(Wire&& wire) noexcept { return std::move(wire); }
};

template <class Maker, template <class...> class... Queues>
std::vector<Contender> carriers_of(const char* name) {
  using Payload = OwnPayload<Maker>;
  std::vector<Contender> all = list_spinlocks(
      [](const Setup& setup) {
        return make_subject<SpinlockRing<Payload>>(setup, std::chrono::microseconds(0));
      },
      [](const Setup& setup) {
        return make_subject<SpinlockRing<Payload>>(
            setup, std::chrono::microseconds(kLongestBackOffMicroseconds));
      });
  all.push_back(lock_contender("std-mutex", make_subject<LockedDeque<StdLocking, Payload>>));
  const auto add = [&all](const std::vector<Contender>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  add(weir_types_carrying<Payload>());
#ifdef WEIR_BENCH_HAS_VYUKOV
  add(Peer<VyukovRing>::carrying<Payload>(vyukov_facts()));
#endif
#ifdef WEIR_BENCH_HAS_MOODYCAMEL
  add(Peer<MoodycamelRing>::carrying<Payload>(moodycamel_facts()));
#endif
#ifdef WEIR_BENCH_HAS_TBB
  add(Peer<TbbQueue>::carrying<Payload>(tbb_facts()));
#endif
  (add(OwnQueue<Queues>::template carrying<Payload>()), ...);
  for (Contender& each : all) each.own_payload = name;
  return all;
}

}  // namespace weir::bench
