// A Google Benchmark program with known costs. Where its file's name ends in "dear", both
// benchmarks report a higher counter, but only the first runs more instructions.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <string_view>

extern "C" [[gnu::noinline]] void count_to(int end) {
  for (int i = 0; i < end; ++i) benchmark::DoNotOptimize(i);
}

int main(int argc, char** argv) {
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
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
