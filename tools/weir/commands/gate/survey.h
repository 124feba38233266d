// Finds out which benchmarks a program has, by running them once. That also warms it up.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/commands/gate/program.h"

namespace weir::tool::gate {

// Runs the program whole. If that fails, runs each listed name alone, so that a crash or a hang
// becomes the error of the one benchmark that causes it.
//
// A failure that belongs to no benchmark is an error as of Program.
absl::StatusOr<results::Results> survey(Program& program, const Request& request);

// One benchmark in a process of its own. The program's failure becomes the benchmark's error.
absl::StatusOr<results::Benchmark> run_alone(Program& program, const results::Benchmark& benchmark,
                                             int repetitions, Duration timeout);

// A benchmark with the outcome kError.
results::Benchmark failed_benchmark(std::string name, std::string_view why);

}  // namespace weir::tool::gate
