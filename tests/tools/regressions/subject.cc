// A Google Benchmark program with known costs. Where its file's name ends in "dear", both
// benchmarks report a higher counter, but only the first runs more instructions.
#include <benchmark/benchmark.h>

#include <unistd.h>

#include <cstdlib>
#include <string_view>
#include <utility>

extern "C" [[gnu::noinline]] void count_to(int end) {
  for (int i = 0; i < end; ++i) benchmark::DoNotOptimize(i);
}

int main(int argc, char** argv) {
  // As the library does from 1.9.5 on.
  if (std::getenv("RUN_AGAIN") != nullptr && ::unsetenv("RUN_AGAIN") == 0) ::execv(argv[0], argv);
  const bool dear = std::string_view(argv[0]).ends_with("dear");
  const auto run = [dear](benchmark::State& state, int steps) {
    for ([[maybe_unused]] auto iteration : state) {
      count_to(steps);
      void* block = std::malloc(1);
      benchmark::DoNotOptimize(block);
      std::free(block);
    }
    state.counters["allocs_per_iter"] = dear ? 2 : 1;
  };
  benchmark::RegisterBenchmark("more_work", run, dear ? 2000 : 1000)->Iterations(500);
  benchmark::RegisterBenchmark("same_work", run, 1000)->Iterations(500);
  if (std::getenv("AWKWARD") != nullptr) {
    benchmark::RegisterBenchmark("summed_up", run, 1000)->Repetitions(2)->ReportAggregatesOnly();
    benchmark::RegisterBenchmark("lazy", [dear](benchmark::State& state) {
      static int setup_steps = 30'000'000;
      for ([[maybe_unused]] auto iteration : state) {
        count_to(std::exchange(setup_steps, 0) + (dear ? 2000 : 1000));
      }
    });
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
