#include "tools/weir/regress/pairing/survey.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tools/weir/base/io/status.h"

namespace weir::tool::gate {

results::Benchmark failed_benchmark(std::string name, std::string_view why) {
  return {
      .name = std::move(name), .outcome = results::Outcome::kError, .message = std::string(why)};
}

absl::StatusOr<results::Benchmark> run_alone(Program& program, const results::Benchmark& benchmark,
                                             Request request) {
  const std::string& name = benchmark.name;
  request.filter = filter_for(benchmark.registered_name());
  const auto run = program.run(request);
  if (is_program_failure(run.status())) return failed_benchmark(name, io::message_of(run.status()));
  WEIR_RETURN_IF_ERROR(run.status());
  const results::Benchmark* found = run->find(name);
  return found != nullptr ? *found : failed_benchmark(name, "it gave no result when run alone");
}

bool stopped_at_first_iteration(const results::Benchmark& run) {
  return run.iterations == run.threads && run.name.find("/iterations:") == std::string::npos;
}

Duration time_past_warm_up(const results::Benchmark& run) {
  constexpr double kMargin = 2;
  const results::Metric* time = run.find(results::kRealTime);
  if (!stopped_at_first_iteration(run) || time == nullptr || time->samples.size() < 2 ||
      time->samples.back() > time->samples.front() / 2) {
    return {};
  }
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double, std::nano>(
      std::min(kMargin * run.iterations * time->samples.front(), 1e15)));
}

absl::StatusOr<results::Results> survey(Program& program, const Request& request) {
  absl::StatusOr<results::Results> whole = program.run(request);
  if (!is_program_failure(whole.status())) return whole;
  const auto names = program.list(request);
  if (!names.ok()) return is_program_failure(names.status()) ? whole.status() : names.status();

  results::Results found;
  std::set<std::string_view> tried;
  bool explained = false;
  for (const std::string& name : *names) {
    if (!tried.insert(name).second) continue;
    const auto run =
        program.run({filter_for(name), request.repetitions, request.timeout, request.brief});
    if (is_program_failure(run.status())) {
      explained = true;
      found.benchmarks.push_back(failed_benchmark(name, io::message_of(run.status())));
      continue;
    }
    WEIR_RETURN_IF_ERROR(run.status());
    // A line that names no benchmark was noise.
    for (const results::Benchmark& benchmark : run->benchmarks) {
      if (benchmark.registered_name() != name) continue;
      found.benchmarks.push_back(benchmark);
      found.context = run->context;
    }
  }
  if (explained) return found;
  if (found.benchmarks.empty()) return whole;
  // Too slow to run whole is no fault. A crash is, even one that does not come back.
  if (absl::IsAborted(whole.status())) {
    found.benchmarks.push_back(failed_benchmark("(all together)", io::message_of(whole.status())));
  }
  return found;
}

}  // namespace weir::tool::gate
