// Measures your own queue, or your own payload, beside weir and its peers. Link weir::bench, which
// brings main(), and give the program to `weir run --program`. See docs/your-own-queue.md.
#pragma once

#include "bench/contenders/own_payload.h"
#include "bench/contenders/own_queue.h"

// WEIR_BENCH_QUEUE("name", Template[, .fact = value...]) at namespace scope, with the members of
// weir::bench::OwnQueueFacts. The template is over the message type T, in one of two forms.
//
// With only a capacity, it runs bare and behind each limits wrapper:
//   explicit MyQueue(std::size_t capacity);
//   bool try_push(T&&);  // Moves from its argument only if it succeeds.
//   bool try_pop(T&);
//
// Or it keeps the limits itself:
//   explicit MyQueue(const weir::Limits&);
//   MyQueue(const weir::Limits&, void (*evicted)(T&&));  // Instead, if it can drop the oldest.
//   bool try_push(T&&, std::uint64_t bytes);
//   bool try_pop(T&);
//
// Either may add a pop that waits: bool pop_for(T&, std::chrono::microseconds).
#define WEIR_BENCH_QUEUE(...) WEIR_BENCH_QUEUE_WITH_COMMA(__VA_ARGS__, )

// WEIR_BENCH_PAYLOAD("name", Maker[, Template...]) runs the working cases with your type, through
// weir, the locks, and those of your queues that it lists. The type must have a default
// constructor, and move without throwing. Maker has:
//   static Event make(std::uint64_t number);  // Called on several threads at once.
//   static std::size_t bytes(const Event&);   // What it counts toward the byte limit.
#define WEIR_BENCH_PAYLOAD(name, ...)                          \
  static const ::weir::bench::ContenderSource WEIR_BENCH_JOIN( \
      kWeirBench, __COUNTER__)([] { return ::weir::bench::carriers_of<__VA_ARGS__>(name); })

// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot be put in parentheses.
#define WEIR_BENCH_QUEUE_WITH_COMMA(name, Template, ...)       \
  static const ::weir::bench::ContenderSource WEIR_BENCH_JOIN( \
      kWeirBench, __COUNTER__)(::weir::bench::OwnQueue<Template>::declare(name, {__VA_ARGS__}))
// NOLINTEND(bugprone-macro-parentheses)
#define WEIR_BENCH_JOIN(a, b) WEIR_BENCH_JOIN_EXPANDED(a, b)
#define WEIR_BENCH_JOIN_EXPANDED(a, b) a##b
