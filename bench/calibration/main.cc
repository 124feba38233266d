// The small Google Benchmark program that `weir gate --calibrate` judges: push and pop on one
// thread, and on two at once. An argument such as contended=25 makes that benchmark do 25% more
// pushes and pops for the same reported work, which is a real slowdown of a known size.
// bystanders=98 adds that many copies of the first, which are never slowed.
#include <benchmark/benchmark.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "weir/queue.h"

namespace {

using Queue = weir::Queue<std::uint64_t>;
using Clock = std::chrono::steady_clock;

constexpr weir::Options kOptions{.max_count = 64, .max_bytes = 64'000, .reserve = 64};
constexpr std::uint64_t kPairs = 10'000;  // In one repetition, by all threads together.

std::vector<std::size_t> allowed_cpus() {
  cpu_set_t set;
  std::vector<std::size_t> cpus;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return {0};
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin(pthread_t thread, std::size_t cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  pthread_setaffinity_np(thread, sizeof set, &set);
}

[[gnu::noinline]] bool push_and_pop(Queue& queue, std::uint64_t pairs) {
  bool sound = true;
  for (std::uint64_t i = 0; i < pairs; ++i) {
    sound &= queue.try_push(i, 100).accepted() && queue.try_pop().has_value();
  }
  return sound;
}

void record(benchmark::State& state, Clock::time_point start, bool sound) {
  state.SetIterationTime(std::chrono::duration<double>(Clock::now() - start).count() / kPairs);
  if (!sound) state.SkipWithError("a push or a pop failed");
}

void one_thread(benchmark::State& state, std::uint64_t pairs) {
  Queue queue(kOptions);
  for ([[maybe_unused]] auto repetition : state) {
    const Clock::time_point start = Clock::now();
    record(state, start, push_and_pop(queue, pairs));
  }
}

void contended(benchmark::State& state, std::uint64_t pairs) {
  static const std::vector<std::size_t> kCpus = allowed_cpus();
  enum class Phase { kCreated, kReady, kRunning, kDone };
  Queue queue(kOptions);
  for ([[maybe_unused]] auto repetition : state) {
    std::atomic<Phase> phase = Phase::kCreated;
    const auto await = [&](Phase wanted) {
      while (phase != wanted) {
        if (kCpus.size() == 1) std::this_thread::yield();
      }
    };
    bool other_sound = false;
    std::jthread other([&] {
      pin(pthread_self(), kCpus[1 % kCpus.size()]);
      phase = Phase::kReady;
      await(Phase::kRunning);
      other_sound = push_and_pop(queue, pairs / 2);
      phase = Phase::kDone;
    });
    // From here too, or the new thread would wait behind this one for its first turn.
    pin(other.native_handle(), kCpus[1 % kCpus.size()]);
    pin(pthread_self(), kCpus[0]);
    await(Phase::kReady);
    const Clock::time_point start = Clock::now();
    phase = Phase::kRunning;
    const bool sound = push_and_pop(queue, pairs / 2);
    await(Phase::kDone);
    record(state, start, sound && other_sound);
  }
  state.counters["workers"] = 2;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  unsigned alone_percent = 0;
  unsigned contended_percent = 0;
  unsigned bystanders = 0;
  for (int i = 1; i < argc; ++i) {
    if (std::sscanf(argv[i], "one_thread=%u", &alone_percent) == 1) continue;
    if (std::sscanf(argv[i], "contended=%u", &contended_percent) == 1) continue;
    if (std::sscanf(argv[i], "bystanders=%u", &bystanders) == 1) continue;
    std::fprintf(stderr, "unknown argument: %s\n", argv[i]);
    return 2;
  }
  const auto add = [](const char* name, auto body, unsigned percent) {
    benchmark::RegisterBenchmark(name, body, kPairs + kPairs * percent / 100)
        ->Iterations(1)
        ->UseManualTime();
  };
  add("one_thread", one_thread, alone_percent);
  add("contended", contended, contended_percent);
  for (unsigned i = 0; i < bystanders; ++i) {
    add(("bystander/" + std::to_string(i)).c_str(), one_thread, 0);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
