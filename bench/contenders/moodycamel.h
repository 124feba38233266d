// moodycamel::ConcurrentQueue as its manual advises: tokens, bulk calls and blocks made beforehand.
#pragma once

// Each distribution has it in a folder of its own.
#if __has_include(<concurrentqueue.h>)
#include <blockingconcurrentqueue.h>
#elif __has_include(<concurrentqueue/concurrentqueue.h>)
#include <concurrentqueue/blockingconcurrentqueue.h>
#elif __has_include(<concurrentqueue/moodycamel/concurrentqueue.h>)
#include <concurrentqueue/moodycamel/blockingconcurrentqueue.h>
#else
#include <moodycamel/blockingconcurrentqueue.h>
#endif

#include <concepts>

#include "bench/contenders/peer.h"

namespace weir::bench {

template <class T, class Queue>
class MoodycamelQueue {
 public:
  struct Token {
    Token(MoodycamelQueue& ring, const PortSpec& spec) : consumer(ring.queue_) {
      // A producer token adds a sub-queue that every consumer then has to visit.
      if (spec.pushes) producer.emplace(ring.queue_);
    }
    std::optional<moodycamel::ProducerToken> producer;
    moodycamel::ConsumerToken consumer;
  };

  MoodycamelQueue(std::size_t capacity, std::size_t producers) : queue_(capacity, producers, 0) {}

  // NOLINTBEGIN(bugprone-unchecked-optional-access): only a port that pushes calls these.
  bool try_push(Token& token, auto& value) {
    return queue_.try_enqueue(*token.producer, std::move(value));
  }
  void push(Token& token, auto& value) { queue_.enqueue(*token.producer, std::move(value)); }
  bool try_push_bulk(Token& token, std::span<T> values) {
    return queue_.try_enqueue_bulk(*token.producer, values.data(), values.size());
  }
  void push_bulk(Token& token, std::span<T> values) {
    queue_.enqueue_bulk(*token.producer, values.data(), values.size());
  }
  // NOLINTEND(bugprone-unchecked-optional-access)

  bool try_pop(Token& token, T& value) { return queue_.try_dequeue(token.consumer, value); }
  std::size_t try_pop_bulk(Token& token, std::span<T> values) {
    return queue_.try_dequeue_bulk(token.consumer, values.data(), values.size());
  }

  bool pop_for(Token& token, T& value, std::chrono::microseconds patience) requires
      std::same_as<Queue, moodycamel::BlockingConcurrentQueue<T>> {
    return queue_.wait_dequeue_timed(token.consumer, value, patience);
  }

 private:
  Queue queue_;
};

template <class T>
using MoodycamelRing = MoodycamelQueue<T, moodycamel::ConcurrentQueue<T>>;
template <class T>
using BlockingMoodycamelRing = MoodycamelQueue<T, moodycamel::BlockingConcurrentQueue<T>>;

inline PeerFacts moodycamel_facts() {
  return {.name = "moodycamel",
          .lacks = "order between producers",
          .unbounded = true,
          .bare_evicts = false,
          .promises = kLockFree};
}

}  // namespace weir::bench
