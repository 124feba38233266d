#include "tools/weir/commands/sweep/advice.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/workload/trace.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/sweep/advised_code.h"
#include "tools/weir/commands/sweep/sizing.h"

namespace weir::tool::sweep {
namespace {

// The share of the traffic that the consumers can never serve, however long it is kept.
double lasting_excess(const Experiment& experiment, bench::Rates rates, double load,
                      std::span<const Run> runs) {
  double capacity = bench::sustained_drain_rate(experiment.workload, rates) / rates.drain / load;
  if (const auto& stall = experiment.workload.stall; stall && stall->every) {
    capacity *= 1 - bench::to_seconds(stall->length) / bench::to_seconds(*stall->every);
  }
  if (experiment.broker || !experiment.engine.partitioned || runs.empty())
    return std::max(0.0, 1 - capacity);
  const Run& run = runs.front();
  std::vector<double> shares(experiment.workload.consumers);
  for (std::size_t shard = 0; shard < run.shards.size(); ++shard) {
    shares[shard % shares.size()] +=
        static_cast<double>(run.shards[shard].offered) / static_cast<double>(run.offered.count);
  }
  double excess = 0;
  for (const double share : shares) {
    excess += std::max(0.0, share - capacity / static_cast<double>(shares.size()));
  }
  return excess;
}

std::string share_text(double share) { return io::format_number(share * 100) + '%'; }

// Why no limits can help, or empty.
std::string ruled_out(bench::Strategy strategy, const Goals& goals, double excess) {
  const bool blocks = strategy.overflow == Overflow::kBlock;
  if (blocks && !goals.may_wait) return "makes the producer wait";
  if (excess == 0) return "";
  if (blocks) return goals.age_p99 ? "leaves the producer further and further behind" : "";
  if (strategy.overflow == Overflow::kGrow) return "grows for as long as the load lasts";
  if (goals.loss.value_or(1) >= excess) return "";
  return io::cat("loses ", share_text(excess), " once ", strategy.spills() ? "the disk" : "it",
                 " is full, whatever the limit");
}

absl::StatusOr<bool> meets_as_given(const Run& run, const Experiment& experiment,
                                    const Goals& goals, double excess, Samples& samples) {
  const bench::Strategy strategy =
      experiment.broker ? bench::Strategy{}
                        : bench::parse_strategy(run.strategy).value_or(bench::Strategy{});
  // Under a lasting overload, a queue that never filled has not yet shown how old or large it gets.
  const bool settled = excess == 0 || run.lost().count > 0 || run.blocked_seconds > 0;
  const auto meets = [&](const Outcome& outcome) {
    return shortfall(outcome, goals).empty() && (goals.may_wait || outcome.blocked_seconds == 0);
  };
  if (!settled || !ruled_out(strategy, goals, excess).empty() || !meets(outcome_of(run)))
    return false;
  std::size_t may_meet = samples.searched();
  for (std::size_t index = 1; index < samples.searched(); ++index) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          experiment.broker ? samples.play(index, *experiment.broker)
                                            : samples.play(index, experiment.engine, strategy));
    if (!meets(outcome) && !holds(--may_meet, samples.searched())) return false;
  }
  return true;
}

absl::StatusOr<Recommendation> recommend(const Search& search) {
  Recommendation best{.strategy = search.strategy.name()};
  best.reason = ruled_out(search.strategy, search.goals, search.least_lasting_loss);
  if (!best.reason.empty()) return best;
  WEIR_ASSIGN_OR_RETURN(const Sizing tried, size_queue(search));
  best.reason = tried.shortfall;
  if (!best.reason.empty()) return best;
  best.meets_goals = true;
  best.max_count = tried.setup.max_count;
  best.max_bytes = tried.setup.max_bytes;
  if (search.strategy.spills()) best.disk_bytes = tried.setup.disk_bytes;
  best.loss = tried.first.loss;
  best.age_p99 = tried.first.age_p99;
  best.blocked_seconds = tried.first.blocked_seconds;
  best.peak_memory_bytes = tried.first.memory_bytes;
  best.confidence = tried.confidence;
  best.curve = tried.curve;
  best.code = code_for(tried.setup, search.strategy, search.samples.first().workload().flows);
  return best;
}

// Fills in what the advice rests on, and returns that in sentences.
std::string state_basis(const Experiment& experiment, const Samples& samples, Advice& advice) {
  advice.samples = samples.searched();
  if (samples.unseen() == 0) {
    return experiment.samples == 1U
               ? "This holds for this one sample of the traffic, with no margin."
               : "Nothing in this traffic is random, so this is exact for it and has no margin.";
  }
  if (!samples.bursts())
    return io::cat("This rests on ", advice.samples, " seeds of the workload.");
  const std::vector<std::shared_ptr<const bench::Trace>>& traces = experiment.workload.traces;
  const std::size_t bursts = samples.bursts()->count();
  advice.bursts = bursts;
  const std::string basis = io::cat(
      "This rests on ", advice.samples, " samples drawn from the ", io::counted(bursts, "burst"),
      " in ", io::counted(traces.size(), "trace"), ", and allows for larger ones.");
  if (bursts >= bench::kEnoughBursts) return basis;
  double recorded = 0;
  for (const auto& trace : traces) recorded += bench::to_seconds(trace->span());
  const double times =
      std::ceil(static_cast<double>(bench::kEnoughBursts) / static_cast<double>(bursts));
  advice.more_seconds_needed = recorded * (times - 1);
  return io::cat(
      basis, " That is too few bursts to tell how large they get, so the advice is unsure. ",
      bench::kEnoughBursts, " are needed: record about ", times, " times as much",
      recorded > 0 ? io::cat(", which is ",
                             io::format_nanoseconds(*advice.more_seconds_needed * 1e9), " more.")
                   : ".");
}

std::string conclude(const Advice& advice, const Experiment& experiment, double excess) {
  std::vector<std::string> able;
  for (const Recommendation& strategy : advice.strategies) {
    if (strategy.meets_goals) able.push_back(strategy.strategy);
  }
  std::vector<std::string> sentences;
  if (advice.overloaded) {
    sentences.push_back(io::cat("The load exceeds the drain rate",
                                advice.load <= 1 ? " of a busy, stalling or retrying consumer" : "",
                                " for good: ", share_text(excess),
                                " of the traffic can never be served."));
  }
  if (experiment.broker) {
    sentences.emplace_back(advice.meet_as_given.empty() ? "This configuration misses the goals."
                                                        : "This configuration meets the goals.");
  } else if (able.empty() && advice.meet_as_given.empty()) {
    sentences.push_back(io::cat("No strategy can meet the goals, whatever its limits. ",
                                advice.overloaded ? "Drain faster, send less, or allow that loss."
                                                  : "Drain faster, or relax a goal."));
  } else {
    sentences.push_back(advice.meet_as_given.empty()
                            ? "No strategy meets the goals with the limits as given."
                            : io::cat("With the limits as given, the goals are met by ",
                                      io::in_words(advice.meet_as_given), '.'));
    if (!able.empty()) {
      sentences.push_back(
          io::cat("With the limits below, they are met by ", io::in_words(able), '.'));
    }
  }
  return io::join(sentences, " ");
}

}  // namespace

absl::StatusOr<Advice> advise(const Experiment& experiment, const bench::MessageStream& traffic,
                              double load, std::span<const Run> runs,
                              const bench::RunOptions& options) {
  const Goals goals = experiment.goals.value_or(Goals{});
  const double excess = lasting_excess(experiment, traffic.rates(), load, runs);
  WEIR_ASSIGN_OR_RETURN(Samples samples, Samples::create(experiment, traffic, options));
  Advice advice{.load = load, .overloaded = excess > 0};
  for (const Run& run : runs) {
    WEIR_ASSIGN_OR_RETURN(const bool meets,
                          meets_as_given(run, experiment, goals, excess, samples));
    if (meets) advice.meet_as_given.push_back(run.strategy);
  }
  if (!experiment.broker) {
    for (const bench::Strategy strategy : experiment.strategies) {
      WEIR_ASSIGN_OR_RETURN(advice.strategies.emplace_back(),
                            recommend({samples, experiment.engine, strategy, goals, excess}));
    }
  }
  std::stable_partition(advice.strategies.begin(), advice.strategies.end(),
                        [](const Recommendation& strategy) { return strategy.meets_goals; });
  advice.summary = conclude(advice, experiment, excess);
  const bool any_can = !advice.strategies.empty() && advice.strategies.front().meets_goals;
  const std::string basis = state_basis(experiment, samples, advice);
  if (any_can || !advice.meet_as_given.empty() || !advice.overloaded) advice.summary += ' ' + basis;
  return advice;
}

}  // namespace weir::tool::sweep
