// Google Benchmark loops in which callgrind misses returns on ARM64. Where its file's name ends in
// "dear", the first allocates three times as often, and the second does more work after a call.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <string_view>

namespace {

[[gnu::always_inline]] inline void allocate() {
  void* block = std::malloc(1);
  benchmark::DoNotOptimize(block);
  std::free(block);
}

}  // namespace

// Each step is two instructions.
extern "C" [[gnu::noinline]] void work_after_a_call(long steps) {
  allocate();
  asm volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(steps) : : "cc", "memory");
}

#ifdef DIRECT
// These stand in for a static library, which Debian lacks. A loop reaches it by a direct branch,
// and its inner functions have their names.
[[gnu::noinline]] void benchmark::State::FinishKeepRunning() {
  PauseTiming();
  total_iterations_ = 0;
  finished_ = true;
}

namespace benchmark::internal {
[[gnu::noinline]] void Increment() { asm volatile("" ::: "memory"); }
}  // namespace benchmark::internal

[[gnu::noinline]] void end_in_a_tail_call(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) work_after_a_call(1000);
}

void run_in_thread(benchmark::State& state) {
  end_in_a_tail_call(state);
  benchmark::internal::Increment();
  work_after_a_call(1'000'000);
}
#endif

int main(int argc, char** argv) {
  const bool dear = std::string_view(argv[0]).ends_with("dear");
  const auto allocating = [](benchmark::State& state, int blocks) {
    for ([[maybe_unused]] auto iteration : state) {
      for (int i = 0; i < blocks; ++i) allocate();
    }
  };
  const auto working = [dear](benchmark::State& state, long steps) {
    for ([[maybe_unused]] auto iteration : state) work_after_a_call(steps);
    state.counters["allocs_per_iter"] = dear ? 2 : 1;
  };
  benchmark::RegisterBenchmark("allocating", allocating, dear ? 3 : 1);
  benchmark::RegisterBenchmark("working", working, dear ? 2000 : 1000)->Iterations(500);
  benchmark::RegisterBenchmark("namesake", allocating, 2)->Iterations(500)->Threads(2);
  benchmark::RegisterBenchmark("namesake", allocating, 5)->Iterations(500)->Threads(2);
#ifdef DIRECT
  benchmark::RegisterBenchmark("tail_call", run_in_thread)->Iterations(500);
#endif
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
