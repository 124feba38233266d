// Two adapters for another library's queue: with weir's limits, and as it comes. The queue is given
// as a template over T, which is trivially copyable unless it is a user's own payload:
//
//   template <class T> class Ring {
//     Ring(std::size_t capacity, std::size_t producers);
//     using Token = NoToken;  // Or each thread's state, made from a Ring& and a PortSpec.
//     bool try_push(Token&, const T&);  // Fails at about the capacity.
//     bool try_pop(Token&, T&);
//     void push(Token&, const T&);  // Optional: a faster way once room is certain.
//     bool pop_for(Token&, T&, std::chrono::microseconds);  // Optional: a pop that waits.
//   };
//
// Batches use push_bulk, try_push_bulk and try_pop_bulk, each with a token and a span.
#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "bench/contenders/occupancy.h"
#include "bench/harness/timer.h"

namespace weir::bench {

struct NoToken {
  template <class Ring>
  NoToken(Ring& /*ring*/, const PortSpec& /*spec*/) {}
};

template <class Ring, class T>
concept WaitingRing = requires(Ring& ring, typename Ring::Token& token, T& value) {
  ring.pop_for(token, value, std::chrono::microseconds());
};

template <template <class> class RingOf, class PayloadType>
class Limited {
  using Wire = typename PayloadType::Wire;
  using Message = typename PayloadType::Message;
  using Ring = RingOf<Wire>;

 public:
  using Payload = PayloadType;

  Limited(const Setup& setup, Counting counting)
      : ring_(capacity_for(setup), setup.producers),
        occupancy_(setup, counting),
        overflow_(setup.overflow) {}

  class Handle {
   public:
    Handle(Limited& queue, const PortSpec& spec)
        : ring_(queue.ring_),
          token_(queue.ring_, spec),
          occupancy_(queue.occupancy_, spec.pops),
          overflow_(queue.overflow_) {}

    [[gnu::always_inline]] bool push(Message&& message, std::uint64_t bytes) {
      occupancy_.watch_for_rivals();
      if (!admit(weight_of(bytes))) {
        if (overflow_ == Overflow::kDropIncoming) {
          discard<Payload>(std::move(message), DropReason::kRefused);
        }
        return false;
      }
      put(Payload::to_wire(std::move(message)));
      if (occupancy_.should_back_off()) Idler().idle();
      return true;
    }

    template <class Consume>
    [[gnu::always_inline]] bool pop(Consume consume) {
      Wire wire{};
      return ring_.try_pop(token_, wire) && deliver(wire, consume);
    }

    bool pop_for(auto consume,
                 std::chrono::microseconds patience) requires WaitingRing<Ring, Wire> {
      Wire wire{};
      return ring_.pop_for(token_, wire, patience) && deliver(wire, consume);
    }

    [[gnu::always_inline]] std::size_t push_batch(std::span<Message> batch) {
      Weight weight = 0;
      for (const Message& message : batch) weight += weight_of(Payload::bytes(message));
      if (!occupancy_.finds_room(weight)) {
        while (!batch.empty() && !occupancy_.has_room(weight)) {
          weight -= weight_of(Payload::bytes(batch.back()));
          batch = batch.first(batch.size() - 1);
        }
      }
      if (batch.empty() || !occupancy_.reserve(weight)) return 0;
      ring_.push_bulk(token_, batch);
      return batch.size();
    }

    template <class Consume>
    [[gnu::always_inline]] std::size_t pop_batch(Consume consume) {
      std::array<Wire, kBatchSize> batch;
      const std::size_t count = ring_.try_pop_bulk(token_, std::span<Wire>(batch));
      Weight weight = 0;
      for (std::size_t i = 0; i < count; ++i) {
        weight += weight_of(Payload::bytes(batch[i]));
        consume(batch[i]);
      }
      if (count > 0) occupancy_.release(weight);
      return count;
    }

   private:
    [[gnu::always_inline]] bool deliver(Wire& wire, auto consume) {
      const Message message = Payload::from_wire(std::move(wire));
      if (overflow_ != Overflow::kGrow) occupancy_.release(weight_of(Payload::bytes(message)));
      consume(message);
      return true;
    }

    // Under kGrow the limits refuse nothing, so the fastest wrapper keeps no count at all.
    [[gnu::always_inline]] bool admit(Weight weight) {
      if (overflow_ == Overflow::kDropOldest) return admit_by_evicting(weight);
      return overflow_ == Overflow::kGrow || occupancy_.reserve(weight);
    }

    // Pops the victims first, so that one addition covers them and the new message.
    bool admit_by_evicting(Weight weight) {
      if (!occupancy_.allows(weight)) return false;
      Idler idler;
      for (Weight change = weight;;) {
        if (occupancy_.finds_room(change) || evict_for(change)) {
          if (change != 0) occupancy_.add(change);
          if (occupancy_.has_room(0)) return true;
          change = 0;  // Another producer took the same room.
        } else {
          // What is counted is in the hands of other threads. If they are producers too, all would
          // wait for each other, so this one gives up its claim meanwhile.
          if (change != weight) occupancy_.add(change - weight);
          change = weight;
          idler.idle();
        }
      }
    }

    // Takes the victims off `change`. False if the ring runs dry before there is room.
    bool evict_for(Weight& change) {
      do {
        Wire wire{};
        if (!ring_.try_pop(token_, wire)) return false;
        Message victim = Payload::from_wire(std::move(wire));
        change -= weight_of(Payload::bytes(victim));
        discard<Payload>(std::move(victim), DropReason::kEvicted);
      } while (!occupancy_.has_room(change));
      return true;
    }

    // `wire` is a const Wire or, for a user's payload, one that a push which succeeds moves from.
    [[gnu::always_inline]] void put(auto&& wire) {
      if constexpr (requires { ring_.push(token_, wire); }) {
        ring_.push(token_, wire);
      } else {
        // With room reserved, this fails only while a stalled consumer holds the cell.
        for (Idler idler; !ring_.try_push(token_, wire);) idler.idle();
      }
    }

    Ring& ring_;
    typename Ring::Token token_;
    Occupancy::View occupancy_;
    Overflow overflow_;
  };

 private:
  // Twice what the limits admit, so that producers rarely wait for a cell.
  static std::size_t capacity_for(const Setup& setup) {
    return 2 * std::bit_ceil(setup.most_queued());
  }

  Ring ring_;
  Occupancy occupancy_;
  Overflow overflow_;
};

// Its capacity is the count limit. It has no byte limit, and evicts by popping one and trying
// again.
template <template <class> class RingOf>
class Bare {
  using Ring = RingOf<MessageId>;

 public:
  using Payload = WordPayload;

  explicit Bare(const Setup& setup)
      : ring_(setup.most_queued(), setup.producers),
        evicts_(setup.overflow == Overflow::kDropOldest) {}

  class Handle {
   public:
    Handle(Bare& queue, const PortSpec& spec)
        : ring_(queue.ring_), token_(queue.ring_, spec), evicts_(queue.evicts_) {}

    [[gnu::always_inline]] bool push(MessageId message, std::uint64_t /*bytes*/) {
      for (Idler idler; !ring_.try_push(token_, message);) {
        if (!evicts_) return false;
        if (!pop([](MessageId id) { discard<Payload>(MessageId{id}, DropReason::kEvicted); })) {
          idler.idle();
        }
      }
      return true;
    }

    template <class Consume>
    [[gnu::always_inline]] bool pop(Consume consume) {
      MessageId message = 0;
      if (!ring_.try_pop(token_, message)) return false;
      consume(message);
      return true;
    }

    bool pop_for(auto consume,
                 std::chrono::microseconds patience) requires WaitingRing<Ring, MessageId> {
      MessageId message = 0;
      if (!ring_.pop_for(token_, message, patience)) return false;
      consume(message);
      return true;
    }

    [[gnu::always_inline]] std::size_t push_batch(std::span<MessageId> batch) {
      return ring_.try_push_bulk(token_, batch) ? batch.size() : 0;
    }

    template <class Consume>
    [[gnu::always_inline]] std::size_t pop_batch(Consume consume) {
      std::array<MessageId, kBatchSize> batch;
      const std::size_t count = ring_.try_pop_bulk(token_, std::span<MessageId>(batch));
      for (std::size_t i = 0; i < count; ++i) consume(batch[i]);
      return count;
    }

   private:
    Ring& ring_;
    typename Ring::Token token_;
    bool evicts_;
  };

 private:
  Ring ring_;
  bool evicts_;
};

}  // namespace weir::bench
