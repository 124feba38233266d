// Finds out which benchmarks a program has, by running them once. That also warms it up.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/regress/pairing/program.h"

namespace weir::tool::gate {

// Runs the program whole. If that fails, runs each listed name alone, so that a crash or a hang
// becomes the error of the one benchmark that causes it.
//
// A failure that belongs to no benchmark is an error as of Program.
absl::StatusOr<results::Results> survey(Program& program, const Request& request);

// One benchmark in a process of its own, whatever the request's filter. The program's failure
// becomes the benchmark's error.
absl::StatusOr<results::Benchmark> run_alone(Program& program, const results::Benchmark& benchmark,
                                             Request request);

// Whether the library stopped after one iteration because that alone took long enough. It may then
// have timed nothing but what the benchmark sets up on first use.
bool stopped_at_first_iteration(const results::Benchmark& run);

// From two repetitions of such a benchmark: the time to ask for so that the library goes on past a
// costly first iteration, or zero if the first is like the second.
Duration time_past_warm_up(const results::Benchmark& run);

// A benchmark with the outcome kError.
results::Benchmark failed_benchmark(std::string name, std::string_view why);

}  // namespace weir::tool::gate
