#include "tools/weir/report/benchmarks/suite.h"

#include <algorithm>
#include <set>

#include "bench/stats/summary.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr double kConfidence = 0.95;

bool is_weirs(const results::Results& results) {
  return !results.context.field("weir_format").empty();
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
    parts.push_back(io::counted(static_cast<unsigned>(context.num_cpus), "CPU"));
  return io::join(parts, ", ") + (emulated ? " (emulated)" : "");
}

const Entry* entry_of(const Case& contest, const results::Rival* rival) {
  const auto found =
      std::find_if(contest.entries.begin(), contest.entries.end(), [rival](const Entry& entry) {
        return rival != nullptr && entry.benchmark == rival->rows.front();
      });
  return found == contest.entries.end() ? nullptr : &*found;
}

std::vector<Case> gather_cases(const Suite& suite) {
  std::vector<Case> cases;
  std::map<std::string, results::Contest> contests = results::Contest::by_case(*suite.results);
  std::map<std::string_view, std::size_t> places;
  for (const Entry& entry : suite.entries) {
    const std::string_view name = filtered_name(*suite.results, entry.benchmark->name);
    const auto [place, added] = places.try_emplace(name, cases.size());
    if (added) cases.push_back({std::string(name), std::move(contests[std::string(name)])});
    cases[place->second].entries.push_back(entry);
  }
  const auto rank = [](const Entry& entry) {
    return std::isnan(entry.time) ? HUGE_VAL : entry.time;
  };
  for (Case& contest : cases) {
    std::stable_sort(contest.entries.begin(), contest.entries.end(),
                     [&](const Entry& a, const Entry& b) { return rank(a) < rank(b); });
    if (const Entry* const peer = is_curve_case(contest.name) ? nullptr : contest.best_peer()) {
      contest.speedup = results::speedup(contest.subject()->benchmark, peer->benchmark);
    }
  }
  std::stable_partition(cases.begin(), cases.end(),
                        [](const Case& contest) { return is_basic_case(contest.name); });
  return cases;
}

}  // namespace

std::optional<Interval> interval_of(std::span<const double> samples) {
  if (samples.size() < 2) return std::nullopt;
  if (const auto interval = bench::stats::median_interval(samples, kConfidence)) return interval;
  const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
  return Interval{*least, *most};
}

const Entry* Case::subject() const {
  const auto found = std::find_if(entries.begin(), entries.end(), [](const Entry& entry) {
    return entry.is_subject && entry.time > 0;
  });
  return found == entries.end() ? nullptr : &*found;
}

const Entry* Case::best_peer() const { return best_peer_by(results::kRealTime); }

const Entry* Case::best_peer_by(std::string_view metric) const {
  const Entry* const own = subject();
  const auto is_peer = [own](const results::Rival& each) {
    return own != nullptr && results::is_peer_of(each.guarantees, own->guarantees);
  };
  return entry_of(*this, contest.best(is_peer, metric));
}

const Entry* Case::fastest_rival(bench::Role role) const {
  const Entry* const own = subject();
  return entry_of(*this, contest.best([&](const results::Rival& each) {
    return each.guarantees.role == role &&
           (own == nullptr || each.guarantees.library != own->guarantees.library);
  }));
}

Suite::Suite(const SavedResults& saved)
    : results(&saved.results),
      summary(&saved.summary),
      from_weir(is_weirs(saved.results)),
      emulated(results::is_emulated(saved.results.context)),
      host(host_in_words(saved.results.context, emulated)),
      subject(field(kSubjectField).empty() ? "weir" : field(kSubjectField)) {
  for (const results::Benchmark& benchmark : results->benchmarks) {
    if (benchmark.outcome != results::Outcome::kMeasured) continue;
    Entry entry{.name = std::string(results::row_name(benchmark.name)),
                .benchmark = &benchmark,
                .time = benchmark.typical(results::kRealTime).value_or(std::nan("")),
                .interval = interval_of(time_samples(benchmark))};
    if (from_weir) {
      entry.contender = entry.name.substr(entry.name.rfind('/') + 1);
      entry.guarantees = results::guarantees_of(results->context, entry.contender);
      entry.is_subject = entry.contender == subject;
      contenders.try_emplace(entry.contender, entry.guarantees);
    }
    entries.push_back(std::move(entry));
  }
  if (from_weir) cases = gather_cases(*this);
}

std::span<const io::Json> Suite::targets() const {
  if (field("weir_suite") != "targets") return {};
  return (*summary)["targets"].items();
}

std::vector<const Case*> Suite::ranked_cases() const {
  std::vector<const Case*> ranked;
  for (const Case& contest : cases) {
    if (contest.speedup && !emulated) ranked.push_back(&contest);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const Case* a, const Case* b) {
    return a->speedup->value < b->speedup->value;
  });
  return ranked;
}

absl::Status set_subject(const std::string& contender, std::span<SavedResults> files) {
  std::set<std::string_view> known;
  for (SavedResults& file : files) {
    if (!is_weirs(file.results)) continue;
    file.results.context.fields[kSubjectField] = contender;
    for (const results::Benchmark& row : file.results.benchmarks) {
      const std::string_view name = results::row_name(row.name);
      known.insert(name.substr(name.rfind('/') + 1));
    }
  }
  if (known.contains(contender)) return absl::OkStatus();
  if (known.empty()) return io::bad_input("--subject needs the results of weir run");
  return io::bad_input("--subject ", io::quote(contender), " is not in these results; ",
                       io::suggest(contender, {known.begin(), known.end()}));
}

std::string_view filtered_name(const results::Results& results, std::string_view name) {
  if (!is_weirs(results)) return name;
  name = results::row_name(name);
  return name.substr(0, name.rfind('/'));
}

}  // namespace weir::tool::report
