// AnyProducer over whatever a type of queue is pushed through.
#pragma once

#include <concepts>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "tests/engine/family/any_queue.h"
#include "tests/engine/family/message.h"
#include "weir/record_queue.h"
#include "weir/sharded_queue.h"

namespace weir::test {

[[noreturn]] inline void lacks_the_call() { throw std::logic_error("this type has no such call"); }

// `Parts::inlet()` gives the queue, lane or flow.
template <class Base, class Parts>
class ProducerFace : public Base {
 public:
  template <class... Arguments>
  explicit ProducerFace(std::in_place_t /*tag*/, Arguments&&... arguments)
      : parts{std::forward<Arguments>(arguments)...} {}

  PushResult try_push(int value, std::uint64_t bytes) override {
    return one(value, bytes, [](auto& to, auto&&... message) {
      return to.try_push(std::forward<decltype(message)>(message)...);
    });
  }
  PushResult push(int value, std::uint64_t bytes, const Expiry& expiry) override {
    return one(value, bytes, [&](auto& to, auto&&... message) {
      return to.push(std::forward<decltype(message)>(message)..., expiry);
    });
  }
  PushResult push(int value, std::uint64_t bytes, const std::stop_token& stop) override {
    return one_waiting(value, bytes, [&](auto& to, auto&&... message) {
      return to.push(std::forward<decltype(message)>(message)..., stop);
    });
  }
  PushResult push_for(int value, std::uint64_t bytes, Duration timeout) override {
    return one_waiting(value, bytes, [&](auto& to, auto&&... message) {
      return to.push_for(std::forward<decltype(message)>(message)..., timeout);
    });
  }
  PushResult push_until(int value, std::uint64_t bytes, TimePoint deadline,
                        const std::stop_token& stop) override {
    return one_waiting(value, bytes, [&](auto& to, auto&&... message) {
      return to.push_until(std::forward<decltype(message)>(message)..., deadline, stop);
    });
  }

  BatchResult try_push_batch(const std::vector<int>& values, std::uint64_t bytes) override {
    return many(values, bytes, [](auto& to, auto... batch) { return to.try_push_batch(batch...); });
  }
  BatchResult push_batch(const std::vector<int>& values, std::uint64_t bytes,
                         const Expiry& expiry) override {
    return many(values, bytes,
                [&](auto& to, auto... batch) { return to.push_batch(batch..., expiry); });
  }
  BatchResult push_batch(const std::vector<int>& values, std::uint64_t bytes,
                         const std::stop_token& stop, const Expiry& expiry) override {
    return many(values, bytes,
                [&](auto& to, auto... batch) { return to.push_batch(batch..., stop, expiry); });
  }

 protected:
  using Inlet = std::remove_reference_t<decltype(std::declval<Parts&>().inlet())>;
  static constexpr bool kHasKeys = std::same_as<Inlet, ShardedQueue<Message>>;
  static constexpr bool kHasRecords =
      std::same_as<Inlet, RecordQueue> || std::same_as<Inlet, RecordQueue::Producer>;
  static constexpr bool kSpills = requires(Parts & whole) { whole.disk; };

  Parts parts;

 private:
  // These give `call` the inlet, and then the arguments that describe the messages to it.

  template <class Call>
  PushResult one(int value, std::uint64_t bytes, Call call) {
    if constexpr (kHasRecords) {
      return call(parts.inlet(), bytes,
                  [value](std::span<std::byte> room) { write_record(value, room); });
    } else if constexpr (kHasKeys) {
      return call(parts.inlet(), kKey, Message(value), bytes);
    } else {
      return call(parts.inlet(), Message(value), bytes);
    }
  }

  template <class Call>
  PushResult one_waiting(int value, std::uint64_t bytes, Call call) {
    if constexpr (kSpills) {
      lacks_the_call();
    } else {
      return one(value, bytes, call);
    }
  }

  template <class Call>
  BatchResult many(const std::vector<int>& values, std::uint64_t bytes, Call call) {
    const auto size_of = [bytes](const auto& /*each*/) { return bytes; };
    if constexpr (kSpills) {
      lacks_the_call();
    } else if constexpr (kHasRecords) {
      return call(parts.inlet(), std::span(values), size_of, write_record);
    } else {
      std::vector<Message> messages(values.begin(), values.end());
      if constexpr (kHasKeys) {
        return call(parts.inlet(), kKey, std::span(messages), size_of);
      } else {
        return call(parts.inlet(), std::span(messages), size_of);
      }
    }
  }
};

}  // namespace weir::test
