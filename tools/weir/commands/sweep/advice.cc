#include "tools/weir/commands/sweep/advice.h"

#include <algorithm>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/sweep/advised_code.h"
#include "tools/weir/commands/sweep/doubts.h"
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

// Why no limits can help, or empty.
std::string ruled_out(bench::Strategy strategy, const Goals& goals, double excess) {
  const bool blocks = strategy.overflow == Overflow::kBlock;
  if (blocks && !goals.may_wait) return "makes the producer wait";
  if (excess == 0) return "";
  if (blocks) return goals.age_p99 ? "leaves the producer further and further behind" : "";
  if (strategy.overflow == Overflow::kGrow) return "grows for as long as the load lasts";
  if (goals.loss.value_or(1) >= excess) return "";
  return io::cat("loses ", io::format_share(excess), " once ",
                 strategy.spills() ? "the disk" : "it", " is full, whatever the limit");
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
  std::vector<std::size_t> others(samples.given().samples.begin() + 1,
                                  samples.given().samples.end());
  others.insert(others.end(), samples.unseen().begin(), samples.unseen().end());
  std::size_t may_meet = others.size();
  for (const std::size_t index : others) {
    WEIR_ASSIGN_OR_RETURN(const Outcome outcome,
                          experiment.broker ? samples.play(index, *experiment.broker)
                                            : samples.play(index, experiment.engine, strategy));
    if (!meets(outcome) && !holds(--may_meet, others.size())) return false;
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
  best.choices = tried.choices;
  best.curve = tried.curve;
  best.code = code_for(tried.setup, search.strategy, search.samples.first().workload().flows);
  return best;
}

// What the advice rests on, and why it may be wrong, in sentences.
std::string state_basis(const Experiment& experiment, const Samples& samples,
                        const Advice& advice) {
  if (samples.unseen().empty()) {
    return experiment.samples == 1U
               ? "This holds for the given traffic alone, with no margin."
               : "Nothing in this traffic is random, so this is exact for it and has no margin.";
  }
  if (!advice.bursts) return io::cat("This rests on ", advice.samples, " seeds of the workload.");
  std::string basis = io::cat("This rests on ", io::counted(*advice.bursts, "burst"), " in ",
                              io::counted(experiment.workload.traces.size(), "trace"),
                              ", and allows for larger ones.");
  if (!advice.doubts.empty()) basis += " The advice is unsure.";
  for (const Warning& doubt : advice.doubts) basis += ' ' + doubt.message;
  return basis;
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
                                " for good: ", io::format_share(excess),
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
  Advice advice{.load = load,
                .overloaded = excess > 0,
                .samples = std::max(samples.given().samples.size(), samples.unseen().size())};
  if (const auto& bursts = samples.bursts()) doubt_bursts(*bursts, experiment.workload, advice);
  for (const Run& run : runs) {
    const absl::StatusOr<bool> meets = meets_as_given(run, experiment, goals, excess, samples);
    if (!absl::IsUnavailable(meets.status())) WEIR_RETURN_IF_ERROR(meets.status());
    if (meets.value_or(false)) advice.meet_as_given.push_back(run.strategy);
  }
  bool limits_doubted = !samples.bursts();
  for (const bench::Strategy strategy :
       experiment.broker ? std::vector<bench::Strategy>() : experiment.strategies) {
    const Search search{samples, experiment.engine, strategy, goals, excess};
    absl::StatusOr<Recommendation> best = recommend(search);
    if (absl::IsUnavailable(best.status())) {
      best = Recommendation{.strategy = strategy.name(),
                            .reason = io::cat(kNotTried, io::message_of(best.status()))};
    }
    WEIR_ASSIGN_OR_RETURN(advice.strategies.emplace_back(), std::move(best));
    if (advice.strategies.back().choices.empty() || std::exchange(limits_doubted, true)) continue;
    WEIR_RETURN_IF_ERROR(doubt_limits(experiment, search, options, advice));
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
