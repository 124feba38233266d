#include "tests/tools/report/samples.h"

#include <stdexcept>

#include "tests/support/commands.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/commands/report/command.h"
#include "tools/weir/formats/sweep/result_json.h"

namespace weir::tool::report {

std::string run_sample(std::string_view cpu, std::string_view peer, double scale) {
  io::Json context = io::Json::object({{"weir_format", "1"}, {"weir_cpu", cpu}, {"num_cpus", 2}});
  context.set("weir_contender.weir.role", "weir").set("weir_contender.weir.has", "exact limits");
  context.set(io::cat("weir_contender.", peer, ".role"), "mutex");
  context.set(io::cat("weir_contender.", peer, ".lacks"), "lock-freedom");
  io::Json rows = io::Json::array();
  const auto add = [&](std::string_view contest, std::string_view contender, double time) {
    for (int round = 0; round < 8; ++round) {
      const double measured = scale * time * (round == 0 ? 0.95 : round == 7 ? 1.05 : 1);
      rows.push_back(io::Json::object({{"name", io::cat(contest, '/', contender, "/manual_time")},
                                       {"run_type", "iteration"},
                                       {"iterations", 1},
                                       {"real_time", measured},
                                       {"cpu_time", measured},
                                       {"time_unit", "ns"},
                                       {"p50_ns", measured},
                                       {"p99_ns", measured * 3},
                                       {"p999_ns", measured * 50}}));
    }
  };
  for (const std::string_view contest :
       {"pair/reject/1t/8B", "pair/reject/2t/8B", "stream/reject/1p1c/8B"}) {
    add(contest, "weir", contest.starts_with("pair") ? 10 : 40);
    add(contest, peer, 20);
  }
  return io::write_json(io::Json::object({{"context", context}, {"benchmarks", rows}}));
}

std::string sweep_sample(std::string_view name) {
  std::string text = test::read_file(test::source_path("tests/tools/report/data/sweep-v1.json"));
  if (name.empty()) return text;
  sweep::Result result = sweep::read_result(io::parse_json(text, "sample").value()).value();
  result.workload.name = result.workload.description = result.runs.at(0).strategy = name;
  result.advice.at(0).summary = result.advice.at(0).strategies.at(0).code = name;
  result.warnings.push_back({"sample", std::string(name)});
  return io::write_json(sweep::to_json(result));
}

std::string history_sample(std::string_view name) {
  std::string lines;
  for (int commit = 0; commit < 40; ++commit) {
    io::Json benchmarks = io::Json::object();
    benchmarks.set(name,
                   io::Json::object({{"real_time", (commit < 20 ? 100 : 150) + commit % 3 - 1}}));
    lines += io::write_json(io::Json::object({{"format", "weir-history"},
                                              {"version", 1},
                                              {"commit", io::cat('c', commit)},
                                              {"host", "a host"},
                                              {"benchmarks", benchmarks}}),
                            io::JsonLayout::kOneLine) +
             '\n';
  }
  return lines;
}

std::string report_of(const std::vector<std::string>& inputs, std::string_view extension,
                      std::vector<std::string> flags) {
  const test::Scratch scratch;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    flags.push_back(scratch.write(io::cat("host", i, "/results.json"), inputs[i]));
  }
  const std::string out = io::cat("report", extension);
  flags.insert(flags.end(), {"--out", scratch.path(out)});
  const test::Outcome outcome = test::run_command(report_command(), flags);
  if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
  return scratch.read(out);
}

}  // namespace weir::tool::report
