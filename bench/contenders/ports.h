// The measured loops. Every contender, weir included, runs these same ones around an adapter:
//
//   class Adapter {
//     using Payload = ...;
//     explicit Adapter(const Setup&);
//     class Handle {  // One for each thread.
//       Handle(Adapter&, const PortSpec&);
//       bool push(Message&&, std::uint64_t bytes);  // When sharded, with a key before them.
//       bool pop(auto consume);                     // Calls consume(const Message&).
//       bool pop_for(auto consume, std::chrono::microseconds);  // Optional: a pop that waits.
//       std::size_t push_batch(std::span<Message>);  // These two only for BatchPort.
//       std::size_t pop_batch(auto consume);
//     };
//     OwnCounts own_counts() const;  // Optional.
//   };
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "bench/contenders/contender.h"

namespace weir::bench {

// The loops work on copies of the books, which can then stay in registers across atomic operations.
template <class Adapter>
class SinglePort final : public Port {
 public:
  SinglePort(Adapter& adapter, const PortSpec& spec)
      : Port(spec), handle_(adapter, spec), keys_(spec.keys) {}

  std::uint64_t push(std::uint64_t count, bool persist) override {
    Sender out = sender();
    for (; count > 0; --count) {
      if (!push_one(out) && !persist) break;
    }
    const std::uint64_t accepted = out.accepted.count - sender().accepted.count;
    sender() = out;
    return accepted;
  }

  std::uint64_t pop(std::uint64_t count) override {
    Receiver in = receiver();
    std::uint64_t done = 0;
    while (done < count && pop_one(in)) ++done;
    receiver() = in;
    return done;
  }

  bool wait() override { return pop_within(std::chrono::microseconds(100)); }
  bool sleep() override { return pop_within(std::chrono::milliseconds(20)); }

  std::uint64_t pairs(std::uint64_t count) override {
    Sender out = sender();
    Receiver in = receiver();
    std::uint64_t done = 0;
    while (done < count && push_one(out) && pop_one(in)) ++done;
    sender() = out;
    receiver() = in;
    return done;
  }

 private:
  using Payload = typename Adapter::Payload;
  using Message = typename Payload::Message;
  using Handle = typename Adapter::Handle;

  [[gnu::always_inline]] bool pop_within(std::chrono::microseconds patience) {
    const auto consume = [this](const Message& message) {
      receiver().received(Payload::id(message));
    };
    if constexpr (requires { handle_.pop_for(consume, patience); }) {
      return handle_.pop_for(consume, patience);
    } else {
      return pop(1) == 1;
    }
  }

  [[gnu::always_inline]] bool push_one(Sender& out) {
    MessageId id = out.next();
    bool accepted = false;
    if constexpr (requires { handle_.push(Key().text, Message(), id); }) {
      const Key& key = keys_[(id >> kSequenceShift) & (keys_.size() - 1)];
      id += key.shard << kLaneShift;
      accepted = handle_.push(key.text, Payload::make(id), stated_bytes(id));
    } else if constexpr (requires { Payload::kStatesItsOwnSize; }) {
      Message message = Payload::make(id);
      id = Payload::id(message);
      accepted = handle_.push(std::move(message), stated_bytes(id));
    } else {
      accepted = handle_.push(Payload::make(id), stated_bytes(id));
    }
    if (accepted) {
      out.sent(id);
    } else {
      ++out.rejected;
    }
    return accepted;
  }

  [[gnu::always_inline]] bool pop_one(Receiver& in) {
    MessageId id = 0;
    if (!handle_.pop([&id](const Message& message) { id = Payload::id(message); })) return false;
    in.received(id);
    return true;
  }

  Handle handle_;
  std::span<const Key> keys_;
};

// Moves kBatchSize 8-byte messages a call, and so may go past `count`.
template <class Adapter>
class BatchPort final : public Port {
 public:
  BatchPort(Adapter& adapter, const PortSpec& spec) : Port(spec), handle_(adapter, spec) {}

  std::uint64_t push(std::uint64_t count, bool /*persist*/) override {
    std::uint64_t done = 0;
    while (done < count) {
      Sender out = sender();
      for (MessageId& id : batch_) {
        id = out.next();
        out.sent(id);
      }
      const std::size_t accepted = handle_.push_batch(std::span<MessageId>(batch_));
      done += accepted;
      if (accepted < kBatchSize) {
        for (std::size_t i = 0; i < accepted; ++i) sender().sent(sender().next());
        ++sender().rejected;
        break;
      }
      sender() = out;
    }
    return done;
  }

  std::uint64_t pop(std::uint64_t count) override {
    Receiver in = receiver();
    std::uint64_t done = 0;
    while (done < count) {
      const std::size_t taken = handle_.pop_batch([&in](MessageId id) { in.received(id); });
      if (taken == 0) break;
      done += taken;
    }
    receiver() = in;
    return done;
  }

  std::uint64_t pairs(std::uint64_t count) override {
    std::uint64_t done = 0;
    while (done < count && push(kBatchSize, false) > 0) done += pop(kBatchSize);
    return done;
  }

 private:
  typename Adapter::Handle handle_;
  std::array<MessageId, kBatchSize> batch_{};
};

// Accepts every message and destroys it. A loop around this is what a queue's cost is added to.
template <class PayloadType>
struct NoQueue {
  using Payload = PayloadType;

  struct Handle {
    Handle(NoQueue& /*queue*/, const PortSpec& /*spec*/) {}
    bool push(typename Payload::Message&& message, std::uint64_t bytes) {
      asm volatile("" ::"r"(&message), "r"(bytes) : "memory");
      return true;
    }
    bool pop(auto /*consume*/) { return false; }
  };
};

template <class Adapter, template <class> class PortKind>
class AdaptedSubject final : public Subject {
 public:
  template <class... Extra>
  explicit AdaptedSubject(const Setup& setup, Extra... extra) : adapter_(setup, extra...) {}

  std::unique_ptr<Port> open(const PortSpec& spec) override {
    return std::make_unique<PortKind<Adapter>>(adapter_, spec);
  }

  [[nodiscard]] std::unique_ptr<Port> open_without_queue() const override {
    NoQueue<typename Adapter::Payload> nothing;
    return std::make_unique<SinglePort<decltype(nothing)>>(nothing, PortSpec{});
  }

  [[nodiscard]] std::optional<OwnCounts> own_counts() const override {
    if constexpr (requires { adapter_.own_counts(); }) {
      return adapter_.own_counts();
    } else {
      return std::nullopt;
    }
  }

 private:
  alignas(kLineIsolation) Adapter adapter_;
};

// `extra` follows the setup into the adapter's constructor.
template <class Adapter, template <class> class PortKind = SinglePort, class... Extra>
std::unique_ptr<Subject> make_subject(const Setup& setup, Extra... extra) {
  return std::unique_ptr<Subject>(new AdaptedSubject<Adapter, PortKind>(setup, extra...));
}

// For an adapter template that takes the payload.
template <template <class> class Adapter, class... Extra>
std::unique_ptr<Subject> make_for_payload(const Setup& setup, Extra... extra) {
  switch (setup.payload) {
    case PayloadKind::kLine:
      return make_subject<Adapter<LinePayload>>(setup, extra...);
    case PayloadKind::kHeap:
      return make_subject<Adapter<HeapPayload>>(setup, extra...);
    case PayloadKind::kWord:
      break;
  }
  return make_subject<Adapter<WordPayload>>(setup, extra...);
}

}  // namespace weir::bench
