#include "tools/weir/regress/verdicts/match.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/formats/results/programs.h"

namespace weir::tool::compare {
namespace {

using results::Benchmark;
using results::Outcome;
using Files = std::span<const results::Results>;

using Programs = std::vector<std::string>;  // The name of each file's program.

results::Revision origins_of(Files files) {
  results::Revision origins;
  for (const results::Results& file : files) {
    const auto times = [&file] {
      std::map<std::string_view, double> by_name;
      for (const Benchmark& benchmark : file.benchmarks) {
        by_name[benchmark.name] = benchmark.typical(results::kRealTime).value_or(0);
      }
      return by_name;
    };
    origins.push_back(
        {file.context.field("executable"), std::filesystem::path(file.source).stem(), times});
  }
  return origins;
}

void add_shared_names(Files files, const Programs& programs, std::set<std::string_view>& shared) {
  std::unordered_map<std::string_view, std::string_view> owners;
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const Benchmark& benchmark : files[i].benchmarks) {
      if (owners.try_emplace(benchmark.name, programs[i]).first->second != programs[i]) {
        shared.insert(benchmark.name);
      }
    }
  }
}

struct Side {
  std::vector<Measured> measured;
  std::map<std::pair<std::string, std::string>, std::size_t> index;  // By program and name.
};

Side gather(Files files, const Programs& programs, const std::set<std::string_view>& shared,
            bool several) {
  Side side;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const results::Results& file = files[i];
    for (const Benchmark& benchmark : file.benchmarks) {
      const bool ambiguous = shared.contains(benchmark.name);
      const auto [entry, added] = side.index.try_emplace(
          {ambiguous ? programs[i] : "", benchmark.name}, side.measured.size());
      if (added) {
        side.measured.push_back({benchmark, &file.context, "", programs[i], several, ambiguous, i});
        continue;
      }
      Measured& known = side.measured[entry->second];
      pool(known.benchmark, benchmark);
      for (const std::string_view metric : {results::kRealTime, std::string_view("a rate")}) {
        if (!known.mixture.empty()) break;
        known.mixture = results::obstacle_between(*known.context, file.context, benchmark, metric);
      }
    }
  }
  return side;
}

std::string renamed(const std::string& name, const Settings& settings) {
  const auto rename = settings.renames.find(name);
  return rename == settings.renames.end() ? name : rename->second;
}

// A time of 0 is what a failed run leaves behind, never a measurement.
bool has_broken_time(const Benchmark& benchmark) {
  const results::Metric* time = benchmark.find(results::kRealTime);
  if (time == nullptr || time->typical().value_or(0) <= 0) return true;
  return std::any_of(time->samples.begin(), time->samples.end(), [](double x) { return x <= 0; });
}

std::string with_message(std::string_view what, const Benchmark& benchmark) {
  return io::cat(what, benchmark.message.empty() ? "" : ": ", benchmark.message);
}

// The verdict of a benchmark that both sides did not measure.
std::optional<std::pair<Verdict, std::string>> fate_of(const Match& match,
                                                       const Settings& settings) {
  if (!match.candidate) {
    if (match.removed(settings)) return {{Verdict::kSkipped, "listed under removals"}};
    if (!match.program_gone) return {{Verdict::kMissing, ""}};
    return {{Verdict::kMissing, io::cat("the program ", io::quote(match.base->program),
                                        " is gone; if that is intended, list it under removals")}};
  }
  const std::array sides{std::pair{"the candidate", &match.candidate},
                         std::pair{"the base", &match.base}};
  for (const auto& [who, side] : sides) {
    if (!*side) continue;
    const Benchmark& benchmark = (*side)->benchmark;
    if (benchmark.outcome == Outcome::kError) {
      return {{Verdict::kError, with_message(io::cat(who, " failed"), benchmark)}};
    }
    if (benchmark.outcome == Outcome::kMeasured && has_broken_time(benchmark)) {
      return {{Verdict::kError, io::cat(who, "'s time is not a positive number")}};
    }
  }
  for (const auto& [who, side] : sides) {
    if (*side && (*side)->benchmark.outcome == Outcome::kSkipped) {
      return {{Verdict::kSkipped, with_message(io::cat(who, " skipped it"), (*side)->benchmark)}};
    }
  }
  if (match.base) return std::nullopt;
  const bool namesake = !match.candidate->benchmark.shared_name.empty();
  return {{Verdict::kNew, namesake ? "benchmarks of one name are matched in their order; unless it "
                                     "was added last, give it a name of its own"
                                   : ""}};
}

Row row_with_values(const Match& match, std::string_view metric, Better better) {
  Row row{.name = match.name(),
          .program = match.latest().one_of_several ? match.latest().program : "",
          .metric = std::string(metric),
          .better = better};
  const auto take = [&](const std::optional<Measured>& side, std::optional<double>& typical,
                        std::vector<double>& samples,
                        std::optional<bench::stats::Moments>& moments) {
    const results::Metric* values = side ? side->benchmark.find(metric) : nullptr;
    if (values == nullptr || has_broken_time(side->benchmark)) return;
    typical = values->typical();
    samples = values->samples;
    constexpr double kMostRepetitions = 1000;  // More change nothing, and are slow to work with.
    const double count = std::min(side->benchmark.repetitions, kMostRepetitions);
    if (samples.empty() && typical && values->stddev && count >= 2) {
      moments = {count, values->mean.value_or(*typical), *values->stddev * *values->stddev};
    }
  };
  take(match.base, row.base, row.base_samples, row.base_moments);
  take(match.candidate, row.candidate, row.candidate_samples, row.candidate_moments);
  if (row.base && row.candidate) {
    const double change =
        *row.base == *row.candidate ? 0 : (*row.candidate - *row.base) / *row.base;
    if (std::isfinite(change)) row.change = change;
  }
  return row;
}

std::string obstacle_to(const Measured& base, const Measured& candidate, std::string_view metric,
                        bool force) {
  for (const Measured* side : {&base, &candidate}) {
    if (!side->mixture.empty()) {
      return io::cat("the files of one side cannot be pooled: ", side->mixture);
    }
  }
  if (force) return {};
  const std::string obstacle =
      results::obstacle_between(*base.context, *candidate.context, base.benchmark, metric);
  return obstacle.empty() ? "" : io::cat(obstacle, "; --force judges it anyway");
}

// For a benchmark that both sides measured.
void settle_or_open(Row& row, const Measured& base, const Measured& candidate, bool force) {
  const auto negative = [](const std::vector<double>& samples) {
    return std::any_of(samples.begin(), samples.end(), [](double x) { return x < 0; });
  };
  if (!row.base) {
    row.verdict = Verdict::kNew;
  } else if (!row.candidate) {
    row.verdict = Verdict::kMissing;
    row.note = "the candidate has no finite value of this metric; to drop it, set it to ignore";
  } else if (row.note = obstacle_to(base, candidate, row.metric, force); !row.note.empty()) {
    row.verdict = Verdict::kIncomparable;
    if (const auto factor = results::scaling_between(*base.context, *candidate.context,
                                                     base.benchmark, row.metric)) {
      row.excused_loss = std::log(*factor);
    }
  } else if (negative(row.base_samples) || negative(row.candidate_samples) ||
             std::min(*row.base, *row.candidate) < 0) {
    row.note = "negative values have no ratio";
  } else {
    row.testable = true;
  }
}

std::vector<std::string_view> metric_names(const Benchmark& base, const Benchmark& candidate) {
  std::vector<std::string_view> names{results::kRealTime};
  for (const results::Metric& metric : base.metrics) {
    if (metric.name != results::kRealTime) names.push_back(metric.name);
  }
  for (const results::Metric& metric : candidate.metrics) {
    if (base.find(metric.name) == nullptr) names.push_back(metric.name);
  }
  return names;
}

}  // namespace

std::string Match::name() const {
  const Measured& own = latest();
  if (!own.ambiguous || own.program.empty()) return own.benchmark.name;
  return io::cat(own.program, ": ", own.benchmark.name);
}

bool Match::removed(const Settings& settings) const {
  return settings.removed(name()) || settings.removed(base->benchmark.name, base->program) ||
         (program_gone && settings.removed(base->program));
}

void pool(Benchmark& pooled, const Benchmark& more) {
  if (more.outcome > pooled.outcome) pooled = more;
  if (pooled.outcome != Outcome::kMeasured) return;
  for (const results::Metric& metric : more.metrics) {
    results::Metric& into = pooled.metric(metric.name);
    for (const results::Metric* side : {&std::as_const(into), &metric}) {
      if (!side->samples.empty()) continue;
      if (const std::optional<double> only = side->typical()) into.samples.push_back(*only);
    }
    into.samples.insert(into.samples.end(), metric.samples.begin(), metric.samples.end());
  }
}

std::vector<Match> match_benchmarks(std::span<const results::Results> base,
                                    std::span<const results::Results> candidate,
                                    const Settings& settings) {
  return match_benchmarks(base, candidate, settings,
                          results::name_programs({origins_of(base), origins_of(candidate)}));
}

std::vector<Match> match_benchmarks(std::span<const results::Results> base,
                                    std::span<const results::Results> candidate,
                                    const Settings& settings,
                                    const std::vector<Programs>& programs) {
  const std::set<std::string> new_programs(programs[1].begin(), programs[1].end());
  const bool several =
      new_programs.size() > 1 || std::set(programs[0].begin(), programs[0].end()).size() > 1;
  std::set<std::string_view> shared;
  add_shared_names(base, programs[0], shared);
  add_shared_names(candidate, programs[1], shared);
  Side old_side = gather(base, programs[0], shared, several);
  Side new_side = gather(candidate, programs[1], shared, several);
  std::vector<Match> matches(old_side.measured.size());
  std::vector<bool> taken(new_side.measured.size());
  const auto claim = [&](std::size_t match, const std::string& program, const std::string& name) {
    const auto found = new_side.index.find({shared.contains(name) ? program : "", name});
    if (matches[match].candidate || found == new_side.index.end() || taken[found->second]) return;
    // Or a rename could drop a benchmark, by pointing at one that skips itself.
    const Benchmark& old = old_side.measured[match].benchmark;
    const bool skips = new_side.measured[found->second].benchmark.outcome == Outcome::kSkipped;
    if (skips && name != old.name && old.outcome != Outcome::kSkipped) return;
    taken[found->second] = true;
    matches[match].candidate = std::move(new_side.measured[found->second]);
  };
  // A name on both sides is the same benchmark, so a rename that has been merged does nothing.
  for (std::size_t i = 0; i < matches.size(); ++i) {
    claim(i, old_side.measured[i].program, old_side.measured[i].benchmark.name);
  }
  for (std::size_t i = 0; i < matches.size(); ++i) {
    Measured& old = old_side.measured[i];
    const std::string program =
        new_programs.contains(old.program) ? old.program : renamed(old.program, settings);
    claim(i, program, old.benchmark.name);
    claim(i, program, renamed(old.benchmark.name, settings));
    matches[i].program_gone = several && !new_programs.contains(program);
    matches[i].base = std::move(old);
  }
  for (std::size_t i = 0; i < taken.size(); ++i) {
    if (!taken[i]) matches.push_back({.candidate = std::move(new_side.measured[i])});
  }
  return matches;
}

std::vector<Row> rows_of(const Match& match, const Settings& settings, bool force) {
  if (auto fate = fate_of(match, settings)) {
    Row row = row_with_values(match, results::kRealTime, Better::kLower);
    std::tie(row.verdict, row.note) = *std::move(fate);
    return {std::move(row)};
  }
  // By the base alone, so that a change cannot pick its own threshold.
  const Benchmark& base = match.base->benchmark;
  const Benchmark& candidate = match.candidate->benchmark;
  const double threshold = settings.threshold_for(base.name, base.contended(), match.base->program);
  std::vector<Row> rows;
  for (const std::string_view metric : metric_names(base, candidate)) {
    const std::optional<Better> better = settings.direction_of(metric);
    if (!better) continue;
    Row row = row_with_values(match, metric, *better);
    if (!row.base && !row.candidate) continue;
    row.threshold = threshold;
    row.in_base.benchmark = {.name = base.name, .shared_name = base.shared_name};
    row.in_candidate.benchmark = {.name = candidate.name, .shared_name = candidate.shared_name};
    settle_or_open(row, *match.base, *match.candidate, force);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<const BudgetRule*> budgets_of(const Match& match, const Settings& settings) {
  std::vector<const BudgetRule*> rules;
  if (!match.candidate || match.candidate->benchmark.outcome != Outcome::kMeasured) return rules;
  for (const BudgetRule& rule : settings.budgets) {
    if (matches_pattern(rule.pattern, match.name()) || match.candidate->matches(rule.pattern) ||
        (match.base && match.base->matches(rule.pattern))) {
      rules.push_back(&rule);
    }
  }
  return rules;
}

}  // namespace weir::tool::compare
