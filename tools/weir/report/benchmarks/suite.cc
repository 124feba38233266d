#include "tools/weir/report/benchmarks/suite.h"

#include <algorithm>

#include "bench/stats/shift.h"
#include "bench/stats/summary.h"
#include "tools/weir/io/strings.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr double kConfidence = 0.95;
constexpr std::size_t kMostPairs = 500;  // the paired method is quadratic

bool is_weirs(const results::Results& results) {
  return !results.context.field("weir_format").empty();
}

std::string_view without_timer(std::string_view name) {
  for (const std::string_view suffix : {"/manual_time", "/real_time"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

std::span<const double> time_samples(const results::Benchmark& benchmark) {
  const results::Metric* time = benchmark.find(results::kRealTime);
  return time == nullptr ? std::span<const double>() : time->samples;
}

std::string host_in_words(const results::Context& context, bool emulated) {
  std::vector<std::string> parts;
  for (const char* key : {"weir_cpu", "cpu_model", "host_name"}) {
    if (parts.empty() && !context.field(key).empty()) parts.push_back(brief(context.field(key)));
  }
  if (parts.empty()) parts.emplace_back("unnamed host");
  if (const auto kind = context.field("weir_architecture"); !kind.empty())
    parts.push_back(brief(kind));
  if (context.num_cpus > 0)
    parts.push_back(counted(static_cast<unsigned>(context.num_cpus), "CPU"));
  return io::join(parts, ", ") + (emulated ? " (emulated)" : "");
}

bench::Guarantees guarantees_of(const results::Context& context, std::string_view contender) {
  const auto field = [&](std::string_view part) {
    return std::string(context.field(io::cat("weir_contender.", contender, '.', part)));
  };
  const std::string role = field("role");
  return {bench::parse_role(role.empty() && contender == "weir" ? "weir" : role), field("has"),
          field("lacks")};
}

// Repetitions with the same index ran side by side, so their ratios cancel the machine's drift.
void pair_rounds(Duel& duel, const Entry& weir, const Entry& peer) {
  const std::span<const double> own = time_samples(*weir.benchmark);
  const std::span<const double> other = time_samples(*peer.benchmark);
  if (own.size() != other.size()) return;
  std::vector<double> log_ratios;
  for (std::size_t i = 0; i < std::min(own.size(), kMostPairs); ++i) {
    if (own[i] > 0 && other[i] > 0) log_ratios.push_back(std::log(other[i]) - std::log(own[i]));
  }
  if (log_ratios.empty()) return;
  const bench::stats::Shift shift = bench::stats::paired_shift(log_ratios, kConfidence);
  duel.ratio = std::exp(shift.estimate);
  if (shift.interval) {
    duel.interval = Interval{std::exp(shift.interval->low), std::exp(shift.interval->high)};
  }
}

// `saved` is the case in the file's summary. It has the last word, so that the page and the table
// that `weir run` printed agree.
std::optional<Duel> duel_of(const Case& contest, const io::Json* saved) {
  const Entry* weir = contest.fastest(bench::Role::kWeir);
  const auto peer = std::find_if(
      contest.entries.begin(), contest.entries.end(),
      [](const Entry& entry) { return bench::is_peer(entry.guarantees.role) && entry.time > 0; });
  if (weir == nullptr || peer == contest.entries.end()) return std::nullopt;
  Duel duel{peer->contender, weir->time, peer->time, peer->time / weir->time};
  if (saved != nullptr && (*saved)["best_peer"].as_string() == duel.peer) {
    duel.ratio = (*saved)["ratio"].as_double().value_or(duel.ratio);
    const std::optional<double> low = (*saved)["low"].as_double();
    const std::optional<double> high = (*saved)["high"].as_double();
    if (low && high) duel.interval = Interval{*low, *high};
  } else {
    pair_rounds(duel, *weir, *peer);
  }
  if (!std::isnormal(duel.ratio) || duel.ratio < 0) return std::nullopt;
  return duel;
}

std::vector<Case> gather_cases(const Suite& suite) {
  std::vector<Case> cases;
  std::map<std::string_view, std::size_t> places;
  for (const Entry& entry : suite.entries) {
    const std::string_view name = filtered_name(*suite.results, entry.benchmark->name);
    const auto [place, added] = places.try_emplace(name, cases.size());
    if (added) cases.push_back({.name = std::string(name)});
    cases[place->second].entries.push_back(entry);
  }
  std::map<std::string_view, const io::Json*> saved;
  for (const io::Json& item : (*suite.summary)["cases"].items()) {
    saved[item["case"].as_string().value_or("")] = &item;
  }
  const auto rank = [](const Entry& entry) {
    return std::isnan(entry.time) ? HUGE_VAL : entry.time;
  };
  for (Case& contest : cases) {
    std::stable_sort(contest.entries.begin(), contest.entries.end(),
                     [&](const Entry& a, const Entry& b) { return rank(a) < rank(b); });
    contest.duel = duel_of(contest, saved[contest.name]);
  }
  std::stable_partition(cases.begin(), cases.end(),
                        [](const Case& contest) { return is_basic_case(contest.name); });
  return cases;
}

}  // namespace

std::optional<Interval> interval_of(std::span<const double> samples) {
  if (samples.size() < 2) return std::nullopt;
  if (const auto interval = bench::stats::median_interval(samples, kConfidence)) {
    return Interval{interval->low, interval->high};
  }
  const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
  return Interval{*least, *most};
}

const Entry* Case::fastest(bench::Role role) const {
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.guarantees.role == role && entry.time > 0;
  });
  return found == entries.end() ? nullptr : &*found;
}

Suite::Suite(const SavedResults& saved)
    : results(&saved.results),
      summary(&saved.summary),
      from_weir(is_weirs(saved.results)),
      emulated(!field("weir_emulation").empty() && field("weir_emulation") != "none"),
      host(host_in_words(saved.results.context, emulated)) {
  for (const results::Benchmark& benchmark : results->benchmarks) {
    if (benchmark.outcome != results::Outcome::kMeasured) continue;
    Entry entry{.name = std::string(without_timer(benchmark.name)),
                .benchmark = &benchmark,
                .time = benchmark.typical(results::kRealTime).value_or(std::nan("")),
                .interval = interval_of(time_samples(benchmark))};
    if (from_weir) {
      entry.contender = entry.name.substr(entry.name.rfind('/') + 1);
      entry.guarantees = guarantees_of(results->context, entry.contender);
      contenders.try_emplace(entry.contender, entry.guarantees);
    }
    entries.push_back(std::move(entry));
  }
  if (from_weir) cases = gather_cases(*this);
}

std::string_view filtered_name(const results::Results& results, std::string_view name) {
  if (!is_weirs(results)) return name;
  name = without_timer(name);
  return name.substr(0, name.rfind('/'));
}

}  // namespace weir::tool::report
