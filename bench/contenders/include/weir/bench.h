// Measures your own queue, or your own payload, beside weir and its peers. Link weir::bench, which
// brings main(), and give the program to `weir run --program`. See docs/your-own-queue.md.
// Built as a MODULE library with weir::bench_module, the same source is for `weir sweep --module`.
#pragma once

#ifdef WEIR_BENCH_MODULE
#include "bench/contenders/module.h"
#include "weir/queue.h"
#else
#include "bench/contenders/own_payload.h"
#include "bench/contenders/own_queue.h"
#endif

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
// weir, its peers, and those of your queues that it lists. The type must have a default
// constructor, and move without throwing. Maker has:
//   static Event make(std::uint64_t number);  // Called on several threads at once.
//   static std::size_t bytes(const Event&);   // What it counts toward the byte limit.
#define WEIR_BENCH_PAYLOAD(name, ...) WEIR_BENCH_DECLARE_PAYLOAD(name, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot be put in parentheses.
#ifdef WEIR_BENCH_MODULE
// A sweep's messages are those of its workload.
#define WEIR_BENCH_DECLARE_PAYLOAD(name, ...) static_assert(sizeof(name) > 0)
#define WEIR_BENCH_QUEUE_WITH_COMMA(name, Template, ...)                        \
  [[maybe_unused]] static const bool WEIR_BENCH_JOIN(kWeirBench, __COUNTER__) = \
      ::weir::bench::ModuleAdapter<Template>::declare(name, {__VA_ARGS__})
#else
#define WEIR_BENCH_DECLARE_PAYLOAD(name, ...)                  \
  static const ::weir::bench::ContenderSource WEIR_BENCH_JOIN( \
      kWeirBench, __COUNTER__)([] { return ::weir::bench::carriers_of<__VA_ARGS__>(name); })
#define WEIR_BENCH_QUEUE_WITH_COMMA(name, Template, ...)       \
  static const ::weir::bench::ContenderSource WEIR_BENCH_JOIN( \
      kWeirBench, __COUNTER__)(::weir::bench::OwnQueue<Template>::declare(name, {__VA_ARGS__}))
#endif
// NOLINTEND(bugprone-macro-parentheses)
#define WEIR_BENCH_JOIN(a, b) WEIR_BENCH_JOIN_EXPANDED(a, b)
#define WEIR_BENCH_JOIN_EXPANDED(a, b) a##b
