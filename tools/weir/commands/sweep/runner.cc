#include "tools/weir/commands/sweep/runner.h"

#include <algorithm>
#include <utility>

#include "bench/workload/resident.h"
#include "bench/workload/run.h"
#include "bench/workload/trace.h"
#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/sweep/advice.h"
#include "tools/weir/commands/sweep/describe.h"

namespace weir::tool::sweep {
namespace {

std::vector<bench::QueueModel> models_of(const Experiment& experiment) {
  if (experiment.broker) return {*experiment.broker};
  std::vector<bench::QueueModel> models;
  models.reserve(experiment.strategies.size());
  for (const bench::Strategy strategy : experiment.strategies) {
    models.push_back(bench::engine_model(experiment.engine, strategy));
  }
  models.insert(models.end(), experiment.own_queues.begin(), experiment.own_queues.end());
  return models;
}

// Late by a millisecond, or by a twentieth of a run that is too short for that.
bool generator_fell_behind(const Run& run) {
  const double schedule = static_cast<double>(run.offered.count) / run.arrival_rate;
  return run.cost && run.cost->generator_lag_p99 > std::clamp(schedule / 20, 50e-6, 1e-3);
}

class Runner {
 public:
  explicit Runner(const Experiment& experiment)
      : experiment_(experiment),
        models_(models_of(experiment)),
        progress_("sweep", experiment.loads.size() * models_.size() + loads_to_advise_on()),
        options_{experiment.spill_dir, [this] { return keep_going(); }},
        result_{.clock = experiment.virtual_clock ? "virtual" : "real",
                .host = this_host(),
                .workload = summarise(experiment),
                .warnings = experiment.warnings,
                .goals = experiment.goals} {}

  absl::StatusOr<Result> run() {
    WEIR_RETURN_IF_ERROR(warn_of_setup());
    for (const Load& load : experiment_.loads) {
      const absl::Status status = run_load(load);
      result_.interrupted = absl::IsCancelled(status);
      if (result_.interrupted) break;
      if (status.ok()) continue;
      if (result_.runs.empty() || absl::IsInvalidArgument(status)) return status;
      warn(kRunAbandoned, io::cat("The sweep ended early: ", io::message_of(status), '.'));
      break;
    }
    if (result_.runs.empty() && !result_.interrupted) WEIR_RETURN_IF_ERROR(disk_failure_);
    warn_of_generator();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t loads_to_advise_on() const {
    if (!experiment_.goals) return 0;
    return experiment_.own_load ? 1 : experiment_.loads.size();
  }

  void warn(std::string_view code, std::string message) {
    result_.warnings.push_back({std::string(code), std::move(message)});
  }

  absl::Status warn_of_setup() {
    if (experiment_.broker) {
      for (const std::string& note : experiment_.broker->notes) warn(kBrokerNote, note);
    }
    if (std::any_of(models_.begin(), models_.end(), [](auto& model) { return model.uses_disk; })) {
      WEIR_ASSIGN_OR_RETURN(const bool in_memory, bench::is_in_memory(experiment_.spill_dir));
      if (in_memory) {
        warn("spill-in-memory",
             io::cat("The spill folder ", io::quote(experiment_.spill_dir),
                     " is in memory, so spilling",
                     " saves none and is faster than on a disk. Choose another with --spill-dir."));
      }
    }
    if (experiment_.virtual_clock) return absl::OkStatus();
    const std::size_t threads = experiment_.workload.producers + experiment_.workload.consumers;
    if (threads > result_.host.cpus) {
      warn("oversubscribed",
           io::cat("Threads outnumber CPUs, ", threads, " to ", result_.host.cpus,
                   ", so latencies include waiting for a CPU. --clock virtual is not affected."));
    }
    if (result_.host.emulated) warn("emulated", "The CPU is emulated, so times are not its own.");
    return absl::OkStatus();
  }

  void warn_of_generator() {
    std::size_t late = 0;
    double worst = 0;
    for (const Run& run : result_.runs) {
      if (!run.cost || !generator_fell_behind(run)) continue;
      ++late;
      worst = std::max(worst, run.cost->generator_lag_p99);
    }
    if (late == 0) return;
    warn("generator-behind",
         io::cat("The generator could not keep up in ", late, " of ", result_.runs.size(),
                 " runs: 1% of sends began up to ", io::format_nanoseconds(worst * 1e9),
                 " late, which counts as latency. Use a quieter machine, lower rates, or"
                 " --clock virtual."));
  }

  // Stops a run before it exhausts the machine, as `grow` can. Reading the memory is slow.
  bool keep_going() {
    progress_.tick();
    if (++polls_ % 16 == 0 && memory_cap_ > 0) over_cap_ = bench::resident_bytes() > memory_cap_;
    return !io::interrupted() && !over_cap_;
  }

  absl::Status run_load(const Load& load) {
    WEIR_ASSIGN_OR_RETURN(
        const bench::MessageStream traffic,
        bench::MessageStream::create(experiment_.workload, load.rates, options_.keep_going));
    if (traffic.survey().offered.count == 0) {
      return io::bad_input("at load ", load.factor,
                           " no message arrives; raise the rate or the duration");
    }
    note_if_long(traffic, load);
    const std::size_t first = result_.runs.size();
    for (const bench::QueueModel& model : models_) {
      WEIR_RETURN_IF_ERROR(run_model(traffic, load, model));
    }
    if (result_.runs.size() > first)
      WEIR_RETURN_IF_ERROR(warn_of_ticks(traffic, result_.runs[first]));
    if (!experiment_.goals || experiment_.own_load.value_or(load.factor) != load.factor) return {};
    progress_.update(steps_++, io::cat("advice for load ", load_text(load.factor)));
    auto advice =
        advise(experiment_, traffic, load.factor, std::span(result_.runs).subspan(first), options_);
    if (abandoned(io::cat("The search for limits at load ", load.factor))) return {};
    WEIR_RETURN_IF_ERROR(advice.status());
    for (const Recommendation& option : advice->strategies) {
      if (option.reason.starts_with(kNotTried)) {
        warn(kRunAbandoned, io::cat("Advice for ", option.strategy, ' ', option.reason, '.'));
      }
    }
    result_.advice.push_back(*std::move(advice));
    return absl::OkStatus();
  }

  // Plays the run again with the rows of each tick together, which is the worst that the log
  // allows.
  absl::Status warn_of_ticks(const bench::MessageStream& traffic, const Run& run) {
    bench::Workload workload = traffic.workload();
    if (warned_of_ticks_ || workload.traces.empty()) return absl::OkStatus();
    const Duration tick = workload.traces.front()->tick();
    if (tick == Duration::zero()) return absl::OkStatus();
    workload.replay.ticks = bench::Replay::Ticks::kAtOnce;
    WEIR_ASSIGN_OR_RETURN(const bench::MessageStream bunched,
                          traffic.resampled(workload, options_.keep_going));
    const auto model = std::ranges::find(models_, run.strategy, &bench::QueueModel::strategy);
    WEIR_ASSIGN_OR_RETURN(const bench::Measurement worst,
                          bench::run_virtual(bunched, *model, options_));
    warned_of_ticks_ = worst.loss() > run.loss() * 1.1 + 0.001 ||
                       worst.peak_count > run.peak_count + run.peak_count / 4 + 1;
    if (!warned_of_ticks_) return absl::OkStatus();
    const auto figures = [](const bench::Measurement& of) {
      return io::cat(io::format_percent(of.loss()), " with a peak of ",
                     io::counted(of.peak_count, "message"));
    };
    warn("coarse-clock",
         io::cat("The answer depends on when rows arrived within the log's tick of ",
                 io::format_duration(tick), ". Spread evenly, ", run.strategy, " at load ",
                 load_text(run.load), " loses ", figures(run), "; all at once, it loses ",
                 figures(worst),
                 ". Record finer times, or give --time-tick 0 if they did come at once."));
    return absl::OkStatus();
  }

  void note_if_long(const bench::MessageStream& traffic, const Load& load) const {
    const bench::Survey& survey = traffic.survey();
    const Duration length = survey.drained == bench::kNever ? survey.last_arrival : survey.drained;
    if (experiment_.virtual_clock || length < std::chrono::seconds(10)) return;
    cli::note(io::cat("Each run at load ", load_text(load.factor), " takes up to ",
                      io::format_duration(length), "; --clock virtual does not wait."));
  }

  absl::Status run_model(const bench::MessageStream& traffic, const Load& load,
                         const bench::QueueModel& model) {
    if (io::interrupted()) return absl::CancelledError("interrupted");
    const std::string label = io::cat(model.strategy, " at load ", load_text(load.factor));
    progress_.update(steps_++, label);
    auto measured = experiment_.virtual_clock ? bench::run_virtual(traffic, model, options_)
                                              : bench::run_real(traffic, model, options_);
    if (abandoned("The run of " + label)) return absl::OkStatus();
    if (absl::IsUnavailable(measured.status())) {
      disk_failure_ = io::with_context(label, measured.status());
      warn(kRunAbandoned, io::cat("Left out ", io::message_of(disk_failure_), '.'));
      return absl::OkStatus();
    }
    if (!measured.ok()) return io::with_context(label, measured.status());
    result_.runs.push_back(
        {*std::move(measured), model.strategy, load.factor, load.rates.arrival, load.rates.drain});
    return absl::OkStatus();
  }

  bool abandoned(const std::string& what) {
    if (!std::exchange(over_cap_, false)) return false;
    bench::release_free_memory();
    warn(kRunAbandoned, what +
                            " was stopped when it held half of this machine's memory. Bound it"
                            " with --pool, or send fewer messages.");
    return true;
  }

  const Experiment& experiment_;
  std::vector<bench::QueueModel> models_;
  cli::Progress progress_;
  bench::RunOptions options_;
  Result result_;
  std::uint64_t steps_ = 0;
  std::uint64_t polls_ = 0;
  std::uint64_t memory_cap_ = bench::physical_memory_bytes() / 2;
  bool over_cap_ = false;
  bool warned_of_ticks_ = false;
  absl::Status disk_failure_;
};

}  // namespace

absl::StatusOr<Result> run_sweep(const Experiment& experiment) { return Runner(experiment).run(); }

}  // namespace weir::tool::sweep
