// A stand-in for weir-bench, which prints the times that a test gives it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "tests/support/commands.h"
#include "tests/support/scratch.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/commands/run/command.h"

namespace weir::tool::run {

using Fields = std::map<std::string, std::string>;

inline std::string echo(const io::Json& line) {
  return "echo '" + io::write_json(line, io::JsonLayout::kOneLine) + "'\n";
}

inline std::string echo_context(std::size_t rows, std::size_t rounds, Fields fields = {}) {
  fields.insert({{"weir_format", "1"},
                 {"weir_cpu", "Abacus"},
                 {"weir_suite", "quick"},
                 {"weir_rows", io::cat(rows)},
                 {"weir_rounds", io::cat(rounds)},
                 {"weir_contender.weir.role", "weir"},
                 {"weir_contender.ring.role", "peer"},
                 {"weir_contender.lock.role", "mutex"},
                 {"weir_contender.ring-bare.role", "bare"}});
  io::Json context = io::Json::object({{"num_cpus", 2}});
  for (const auto& [key, value] : fields) context.set(key, value);
  return echo(io::Json::object({{"context", context}}));
}

inline io::Json row_line(const std::string& name, double nanoseconds) {
  return io::Json::object({{"name", name + "/manual_time"},
                           {"run_name", name + "/manual_time"},
                           {"run_type", "iteration"},
                           {"iterations", 1000},
                           {"real_time", nanoseconds},
                           {"cpu_time", 1},
                           {"time_unit", "ns"}});
}

// Each row has a time for each round.
using Times = std::map<std::string, std::vector<double>>;

inline std::string echo_run(const Times& times, const Fields& fields = {}) {
  const std::size_t rounds = times.begin()->second.size();
  std::string script = echo_context(times.size(), rounds, fields);
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const auto& [name, each] : times) script += echo(row_line(name, each[round]));
  }
  return script;
}

class MadeUpRun : public testing::Test {
 protected:
  // The script prints the same whatever it is asked, so --rounds keeps it from being run again.
  test::Outcome play(const std::string& script, const std::string& out = "out",
                     std::vector<std::string> flags = {}) {
    flags.insert(flags.end(), {"--program", folder.write_script("bench", script), "--rounds", "1",
                               "--out", folder.path(out)});
    return test::run_command(run_command(), flags);
  }
  [[nodiscard]] io::Json saved(const std::string& out = "out") const {
    return io::parse_json(folder.read(out + "/results.json"), out).value();
  }

  test::Scratch folder;
};

}  // namespace weir::tool::run
