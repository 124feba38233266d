// weir-bench: hands the chosen rows to Google Benchmark.
//
// A row starts its own pinned threads and times itself, so the library runs it exactly once and is
// told the operations that it completed. `real_time` is then the time per completed operation in
// every version of the library. Its `cpu_time` covers none of the work, and means nothing.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "bench/harness/conditions.h"
#include "bench/harness/host.h"
#include "bench/program/flags.h"
#include "bench/program/line_reporter.h"
#include "bench/program/plan.h"
#include "bench/program/watchdog.h"
#include "bench/suites/queue/rows.h"

namespace weir::bench {
namespace {

constexpr int kBadUsage = 2;
constexpr int kFailed = 3;

// What all the rows of a run share.
struct Supervision {
  double hang_after_seconds = 0;
  Conditions conditions{};
  bool any_failed = false;
};

// On a busy machine a short window can pass before the threads get a CPU.
absl::StatusOr<Sample> measure(const Row& row, Trial trial, Supervision& supervision) {
  supervision.conditions.look();
  for (int attempt = 0; attempt < 6; ++attempt, trial.duration *= 4) {
    // The set-up's time is a guess for an optimised build on an idle machine.
    const std::chrono::duration<double> slack(supervision.hang_after_seconds +
                                              200 * row.setup_seconds);
    const Watchdog watchdog(row.name(), 2 * trial.duration + slack, kFailed);
    absl::StatusOr<Sample> sample = row.run(trial);
    if (!sample.ok() || (sample->operations > 0 && sample->seconds > 0)) return sample;
  }
  return absl::InternalError("it completed no operation");
}

void register_row(const Row& row, const Trial& trial, Supervision& supervision) {
  // The library aborts if repetitions differ in their iterations, so later ones are scaled to the
  // first one's. The time of an operation stays what was measured.
  const auto iterations = std::make_shared<std::uint64_t>(0);
  const auto body = [&row, trial, &supervision, iterations](benchmark::State& state) {
    const absl::StatusOr<Sample> sample = measure(row, trial, supervision);
    if (!sample.ok()) {
      supervision.any_failed = true;
      state.SkipWithError(std::string(sample.status().message()).c_str());
      return;
    }
    state.SetLabel(sample->label);
    for (const auto& [name, value] : sample->counters) state.counters[name] = value;
    if (*iterations == 0) *iterations = sample->operations;
    const double scale = static_cast<double>(*iterations) / static_cast<double>(sample->operations);
    while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(*iterations))) {
      state.SetIterationTime(sample->seconds * scale);
    }
  };
  benchmark::RegisterBenchmark(row.name().c_str(), body)->UseManualTime();
}

void describe_run(const Registry& registry, const Flags& flags, const Plan& plan, unsigned rounds) {
  std::map<std::string, std::string> context = to_context(describe_host());
  context["weir_format"] = "1";
  context["weir_suite"] = flags.selection.suite;
  if (!flags.selection.part.empty()) context["weir_part"] = flags.selection.part;
  if (!flags.selection.subject.empty()) context["weir_subject"] = flags.selection.subject;
  if (flags.custom) context["weir_custom"] = flags.custom_text;
  // People reading the console have no use for these.
  if (flags.lines) {
    context["weir_rounds"] = std::to_string(rounds);
    context["weir_rows"] = std::to_string(plan.rows.size());
    context.merge(to_context(registry.targets()));
  }
  for (const Row* row : plan.rows) {
    const Guarantees guarantees = registry.guarantees_of(row->contender);
    const std::string key = "weir_contender." + row->contender;
    context[key + ".role"] = to_string(guarantees.role);
    if (!flags.lines) continue;
    context[key + ".has"] = guarantees.has;
    context[key + ".lacks"] = guarantees.lacks;
    context[key + ".promises"] = guarantees.promises;
    context[key + ".groups"] = guarantees.groups;
    context[key + ".library"] = guarantees.library;
  }
  for (const auto& [key, value] : context) benchmark::AddCustomContext(key, value);
}

absl::StatusOr<Registry> rows_for(const Flags& flags) {
  if (const std::string fault = check_names(all_contenders()); !fault.empty()) {
    return absl::InvalidArgumentError(fault);
  }
  Registry all = RowSource::collect(Topology::host());
  std::set<std::string> names;
  for (const Row& row : all.rows()) names.insert(row.contender);
  if (const std::string& subject = flags.selection.subject;
      !subject.empty() && !names.contains(subject)) {
    return absl::InvalidArgumentError("this program has no contender \"" + subject + "\"; it has " +
                                      absl::StrJoin(names, ", "));
  }
  if (flags.custom) return custom_rows(*flags.custom, Topology::host());
  return all;
}

int fail(const absl::Status& status) {
  std::cerr << "weir-bench: error: " << status.message() << '\n';
  return kBadUsage;
}

int run(char* program, const std::vector<std::string>& arguments) {
  absl::StatusOr<Flags> flags = parse_flags(arguments);
  if (!flags.ok()) return fail(flags.status());
  if (flags->help) std::cout << flag_help() << std::flush;
  // So short that the library is content with its first run of a row.
  flags->for_library.emplace_back("--benchmark_min_time=0.000000001" WEIR_SECONDS_SUFFIX);
  std::vector<char*> argv{program};
  for (std::string& argument : flags->for_library) argv.push_back(argument.data());
  int argc = static_cast<int>(argv.size());
  benchmark::Initialize(&argc, argv.data());
  if (benchmark::ReportUnrecognizedArguments(argc, argv.data())) return kBadUsage;

  const absl::StatusOr<Registry> registry = rows_for(*flags);
  if (!registry.ok()) return fail(registry.status());
  const absl::StatusOr<Plan> plan = make_plan(*registry, flags->selection);
  if (!plan.ok()) return fail(plan.status());
  const unsigned rounds = flags->rounds.value_or(flags->lines ? plan->rounds : 1);
  Supervision supervision{.hang_after_seconds = static_cast<double>(flags->hang_after_seconds)};
  for (unsigned round = 0; round < rounds; ++round) {
    // Every other round goes backwards, so that no contender always runs first.
    std::vector<const Row*> rows = plan->rows;
    if (round % 2 == 1) std::reverse(rows.begin(), rows.end());
    for (const Row* row : rows) {
      register_row(*row, {flags->slice.value_or(plan->slice) * row->slices, round + 1},
                   supervision);
    }
  }
  describe_run(*registry, *flags, *plan, rounds);

  LineReporter lines([&supervision] { return supervision.conditions.so_far(); });
  const std::size_t matched = flags->lines ? benchmark::RunSpecifiedBenchmarks(&lines)
                                           : benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return matched == 0 ? kBadUsage : supervision.any_failed ? kFailed : 0;
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) { return weir::bench::run(argv[0], {argv + 1, argv + argc}); }
