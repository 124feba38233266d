// Runs a phase on real threads. It is a template so that tests can give it a queue with a fault.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "tools/weir/commands/soak/audit.h"
#include "tools/weir/commands/soak/records.h"
#include "weir/memory_pool.h"

namespace weir::tool::soak {

// On the type of queue, and with the payload, that the phase asks for.
Evidence run_phase(const Phase& phase);

// The sink runs on whichever thread calls the queue.
inline constinit thread_local Witness* this_witness = nullptr;

template <class Queue>
class Stress {
 public:
  // The queue is made from its options, its sink and `more`.
  template <class... More>
  explicit Stress(const Phase& phase, More&&... more)
      : phase_(phase),
        queue_(
            options(),
            [](Message&& message, DropReason reason) {
              this_witness->saw_drop(id_of(message), reason);
            },
            std::forward<More>(more)...) {}

  Evidence run() {
    std::vector<Witness> witnesses(phase_.producers + phase_.consumers + 1, Witness(phase_));
    this_witness = &witnesses.back();
    std::vector<std::future<void>> threads;
    try {
      for (std::size_t i = 0; i + 1 < witnesses.size(); ++i) {
        threads.push_back(std::async(std::launch::async, [&, i] { work(i, witnesses[i]); }));
      }
      for (std::size_t i = 0; i < threads.size(); ++i) {
        if (i == phase_.producers) queue_.close();
        watch(threads[i]);
      }
    } catch (...) {
      queue_.close();  // Or else the threads that did start would never end.
      throw;
    }
    const Stats stats = queue_.stats();
    this_witness->saw_stats(stats);
    return {std::move(witnesses), stats, pool_.stats().used_bytes};
  }

 private:
  using Message = typename Queue::value_type;
  static constexpr std::size_t kLargestBatch = 80;
  static constexpr Duration kTtl{4};  // The clock moves by one at each meddling.

  // Then it has one strategy, no push that waits, and no batch push.
  static constexpr bool kSpills = requires(Queue & queue) { queue.stats().spilled; };

  struct Worker {
    Witness& witness;
    bench::Random random;
    Id next;
    Id end;
  };

  Options options() {
    Options chosen{.max_count = phase_.limits.max_count,
                   .max_bytes = phase_.limits.max_bytes,
                   .overflow = phase_.limits.overflow,
                   .clock = &clock_,
                   .pool = phase_.pool ? &pool_ : nullptr,
                   .single_producer = phase_.single_producer,
                   .single_consumer = phase_.single_consumer};
    if (phase_.expiry && phase_.seed % 2 == 0) chosen.ttl = 4 * kTtl;
    return chosen;
  }

  // Counts naps, not seconds, so that a machine that was suspended raises no alarm.
  void watch(std::future<void>& thread) {
    std::uint64_t progress = 0;
    int idle_naps = 0;
    while (thread.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) {
      const Stats stats = queue_.stats();
      this_witness->saw_stats(stats);
      const std::uint64_t now = stats.accepted + stats.rejected + stats.delivered;
      idle_naps = std::exchange(progress, now) == now ? idle_naps + 1 : 0;
      if (idle_naps < 30'000) continue;
      this_witness->complain("no thread made progress for a minute");
      queue_.close();
    }
    thread.get();
  }

  void work(std::size_t index, Witness& witness) {
    const Id first = index * phase_.messages_each;
    Worker worker{witness, {phase_.seed, index}, first, first + phase_.messages_each};
    if (index >= phase_.producers) return repeat(worker, [&] { return consume(worker); });
    const auto produce_all = [&](auto&& inlet) {
      repeat(worker, [&] { return produce(worker, inlet); });
    };
    if constexpr (requires { queue_.producer(); }) {
      if (phase_.handles) return produce_all(queue_.producer());
    }
    if constexpr (requires { queue_.inlet_of(index); }) {
      produce_all(queue_.inlet_of(index));
    } else {
      produce_all(queue_);
    }
  }

  // Until `call` says false.
  template <class Call>
  void repeat(Worker& worker, Call call) {
    bool more = true;
    const auto stint = [&] {
      this_witness = &worker.witness;
      for (std::uint64_t left = 1 + worker.random.below(4096); more && left > 0; --left) {
        if (worker.random.below(256) == 0) meddle(worker);
        more = call();
      }
    };
    while (more) {
      if (phase_.short_lived_threads) {
        std::async(std::launch::async, stint).get();
      } else {
        stint();
      }
    }
  }

  // The calls that neither push nor pop.
  void meddle(Worker& worker) {
    bench::Random& random = worker.random;
    worker.witness.saw_stats(queue_.stats());
    if (phase_.expiry) clock_.advance(Duration(1));
    if (phase_.expiry && random.below(4) == 0) queue_.expire();
    if (phase_.shrinking && random.below(32) == 0) queue_.shrink();
    if (phase_.changing_limits && random.below(2) == 0) {
      // A producer must know who has a refused message, so no phase enters or leaves drop-incoming.
      constexpr std::array kOthers{Overflow::kReject, Overflow::kDropOldest, Overflow::kBlock,
                                   Overflow::kGrow};
      queue_.set_limits(draw_limits(random, drops_incoming() || kSpills
                                                ? phase_.limits.overflow
                                                : kOthers[random.below(kOthers.size())]));
    }
  }

  [[nodiscard]] bool drops_incoming() const {
    return phase_.limits.overflow == Overflow::kDropIncoming;
  }

  template <class Inlet>
  bool produce(Worker& worker, Inlet& inlet) {
    bench::Random& random = worker.random;
    const Expiry expiry = phase_.expiry && random.below(2) == 0 ? Expiry::after(kTtl) : Expiry{};
    if constexpr (!kSpills) {
      if (phase_.batches && random.below(2) == 0) {
        push_batch(worker, inlet, expiry);
        return worker.next < worker.end;
      }
    }
    if (Message message{}; push(worker, inlet, message, expiry).accepted()) {
      worker.witness.accepted.add(worker.next++);
    } else {
      note_refusal(worker, message);
    }
    return worker.next < worker.end;
  }

  template <class Inlet>
  void push_batch(Worker& worker, Inlet& inlet, const Expiry& expiry) {
    std::vector<Message> batch(
        std::min(1 + worker.random.below(kLargestBatch), worker.end - worker.next));
    for (std::size_t i = 0; i < batch.size(); ++i) write_id(batch[i], worker.next + i);
    const auto size_of = [this](const Message& each) {
      return stated_bytes(phase_.type, id_of(each));
    };
    const BatchResult result = inlet.push_batch(std::span(batch), size_of, expiry);
    for (std::size_t i = 0; i < result.count; ++i) worker.witness.accepted.add(worker.next++);
    if (!result.accepted()) note_refusal(worker, batch[result.count]);
  }

  template <class Inlet>
  PushResult push(Worker& worker, Inlet& inlet, Message& message, const Expiry& expiry) {
    write_id(message, worker.next);
    const std::uint64_t bytes = stated_bytes(phase_.type, worker.next);
    const std::uint64_t form = worker.random.below(16);
    if (form == 0) return inlet.try_push(std::move(message), bytes, expiry);
    if constexpr (!kSpills) {
      constexpr std::chrono::microseconds kTimeout{20};
      if (form == 1) return inlet.push_for(std::move(message), bytes, kTimeout, expiry);
    }
    return inlet.push(std::move(message), bytes, expiry);
  }

  void note_refusal(Worker& worker, const Message& message) {
    worker.witness.rejected.add(worker.next++);
    if (!drops_incoming()) worker.witness.saw_drop(id_of(message), DropReason::kRefused);
    // Where threads share a CPU, nearly everything would be refused otherwise.
    if (worker.random.below(8) == 0) std::this_thread::yield();
  }

  static Budget draw_budget(bench::Random& random) {
    return {1 + random.below(kLargestBatch), random.below(kLargestBatch * kSizeBound)};
  }

  // Commits the first of a batch, and gives back the rest. False if there was nothing to take.
  bool borrow(Worker& worker) {
    const Budget budget = draw_budget(worker.random);
    auto batch = phase_.waiting_pops ? queue_.wait_batch(budget, std::chrono::microseconds(5))
                                     : queue_.take(budget);
    if (batch.empty()) return false;
    const std::size_t count = worker.random.below(batch.size() + 1);
    for (std::size_t i = 0; i < count; ++i) worker.witness.saw_delivery(id_of(batch[i]));
    batch.commit(count);
    return true;
  }

  bool consume(Worker& worker) {
    bench::Random& random = worker.random;
    const auto deliver = [&worker](Message&& message) {
      worker.witness.saw_delivery(id_of(message));
    };
    if (phase_.loans && random.below(2) == 0) {
      if (borrow(worker)) return true;
    } else if (phase_.batches && random.below(2) == 0) {
      if (queue_.try_pop_batch(draw_budget(random), deliver) > 0) return true;
    } else if (auto message = queue_.try_pop()) {
      deliver(*std::move(message));
      return true;
    }
    auto result = phase_.waiting_pops ? queue_.pop() : queue_.pop_for(Duration(0));
    if (result) deliver(std::move(*result));
    if (result.status == PopStatus::kTimedOut) std::this_thread::yield();
    return result.status != PopStatus::kClosed;
  }

  const Phase phase_;
  ManualClock clock_;
  MemoryPool pool_{{.capacity_bytes = 1U << 19, .per_message_overhead = 16}};
  Queue queue_;
};

}  // namespace weir::tool::soak
