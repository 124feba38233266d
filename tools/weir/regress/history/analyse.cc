#include "tools/weir/regress/history/analyse.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "bench/stats/summary.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/formats/history/import.h"
#include "tools/weir/formats/results/host.h"
#include "tools/weir/formats/results/programs.h"
#include "tools/weir/regress/history/shifts.h"

namespace weir::tool::history {
namespace {

using Ages = std::map<std::string_view, std::size_t>;  // By commit.

results::Origin origin_of(const Run& run) {
  const auto times = [&run] {
    std::map<std::string_view, double> by_name;
    for (const Value& value : run.values) {
      if (value.metric == results::kRealTime) by_name[value.name] = value.value;
    }
    return by_name;
  };
  return {run.program, run.file, times};
}

// What was recorded on one kind of host.
class HostRecord {
 public:
  HostRecord(std::string_view host, const std::vector<const Run*>& runs,
             const compare::Settings& settings, const Ages& ages, std::size_t last)
      : host_(host), settings_(settings), ages_(ages), last_(last) {
    std::map<std::string_view, std::size_t> index;
    for (const Run* run : runs) {
      const auto [entry, added] = index.try_emplace(run->commit, commits_.size());
      if (added) commits_.emplace_back();
      commits_[entry->second].push_back(run);
    }
    std::vector<results::Revision> origins;
    for (const auto& of_commit : commits_) {
      origins.emplace_back();
      for (const Run* run : of_commit) origins.back().push_back(origin_of(*run));
    }
    programs_ = results::name_programs(origins);
    for (std::size_t commit = 0; commit < commits_.size(); ++commit) find_shared_names(commit);
    for (std::size_t commit = 0; commit < commits_.size(); ++commit) {
      for (std::size_t i = 0; i < commits_[commit].size(); ++i) {
        add(*commits_[commit][i], programs_[commit][i], commit);
      }
    }
  }

  void add_trends(Trends& trends) const {
    std::vector<Trend>& out = trends.trends;
    if (const Series* resumed = first_rescaled()) {
      trends.warnings.push_back(io::cat(
          io::quote(resumed->key.name), " and other threaded benchmarks start a new series at ",
          commits_[resumed->by_commit.begin()->first].front()->commit,
          ": the earlier runs come from a Google Benchmark that scales threads differently, or ",
          "do not name their version"));
    }
    for (const Series& series : series_) {
      if (!settings_.direction_of(series.key.metric)) continue;
      Trend trend = trend_of(series);
      std::optional<Trend> cpu;
      if (!results::is_emulated_kind(trend.host)) {
        const double threshold = settings_.threshold_for(series.key.name, series.contended);
        find_shifts(trend, threshold);
        if ((cpu = cpu_time_beside(series))) weigh_cpu_time(trend, *cpu, threshold);
      }
      drop_what_pairs_settle(trend, trend.metric);
      if (cpu) drop_what_pairs_settle(*cpu, trend.metric);
      out.push_back(std::move(trend));
      if (cpu && !cpu->shifts.empty()) out.push_back(*std::move(cpu));
    }
    for (const auto& [key, links] : chains_) {
      if (settings_.direction_of(key.second)) out.push_back(chain_of(key, links));
    }
  }

 private:
  struct Key {
    std::string_view program;  // Only where several programs have the name.
    std::string_view name;
    std::string_view metric;
    int scaling = 0;

    bool operator<(const Key& other) const {
      return std::tie(name, metric, program, scaling) <
             std::tie(other.name, other.metric, other.program, other.scaling);
    }
  };
  struct Series {
    Key key;
    std::string_view library_version;
    bool contended = false;
    std::map<std::size_t, std::vector<double>> by_commit{};
  };
  struct Link {
    const Run* run = nullptr;
    const PairedChange* change = nullptr;
  };
  using ChainKey = std::pair<std::string_view, std::string_view>;  // Name and metric.
  using Links = std::map<std::size_t, Link>;                       // By commit.

  std::string_view renamed(const std::string& name) const {
    const auto rename = settings_.renames.find(name);
    return rename == settings_.renames.end() ? name : rename->second;
  }

  void find_shared_names(std::size_t commit) {
    const std::vector<const Run*>& runs = commits_[commit];
    std::map<std::string_view, std::string_view> owners;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const std::string& program = programs_[commit][i];
      if (program.empty() || runs.size() == 1) continue;
      for (const Value& value : runs[i]->values) {
        const std::string_view name = renamed(value.name);
        if (owners.try_emplace(name, program).first->second != program) shared_.insert(name);
      }
    }
  }

  void add(const Run& run, std::string_view program, std::size_t commit) {
    std::map<std::string_view, int> threads;
    std::set<std::string_view> contended;
    for (const Value& value : run.values) {
      if (value.value <= 1) continue;
      if (value.metric == kThreads)
        threads[value.name] = static_cast<int>(std::min(value.value, 1e9));
      if (value.metric == kThreads || value.metric == results::kWorkers)
        contended.insert(value.name);
    }
    for (const Value& value : run.values) {
      if (!settings_.direction_of(value.metric) && value.metric != results::kCpuTime) continue;
      const std::string_view name = renamed(value.name);
      const Key key{shared_.contains(name) ? program : "", name, value.metric,
                    results::thread_scaling(run.library_version, value.name, threads[value.name],
                                            value.metric)};
      const auto [entry, added] = index_.try_emplace(key, series_.size());
      if (added) series_.push_back({key, run.library_version});
      series_[entry->second].contended = contended.contains(value.name);
      series_[entry->second].by_commit[commit].push_back(value.value);
    }
    for (const PairedChange& change : run.paired) {
      chains_[{renamed(change.name), change.metric}][commit] = {&run, &change};
    }
  }

  const Series* first_rescaled() const {
    std::set<std::tuple<std::string_view, std::string_view, std::string_view>> seen;
    for (const Series& series : series_) {
      const Key& key = series.key;
      if (!seen.emplace(key.program, key.name, key.metric).second) return &series;
    }
    return nullptr;
  }

  Trend empty_trend(std::string name, std::string_view metric) const {
    return {.host = std::string(host_),
            .name = std::move(name),
            .metric = std::string(metric),
            .higher_is_better = settings_.direction_of(metric) == compare::Better::kHigher};
  }

  Trend trend_of(const Series& series) const {
    const Key& key = series.key;
    Trend trend =
        empty_trend(io::cat(key.program, key.program.empty() ? "" : ": ", key.name), key.metric);
    if (key.scaling != 0) trend.basis = io::cat(", threads as in ", series.library_version);
    std::size_t left = series.by_commit.size();
    for (const auto& [commit, values] : series.by_commit) {
      if (left-- > last_) continue;
      const Run& run = *commits_[commit].front();
      trend.points.push_back(
          {run.commit, run.date, bench::stats::median(values), ages_.at(run.commit)});
    }
    return trend;
  }

  // Only where the CPU time stands for the same work, and the settings leave it to us.
  std::optional<Trend> cpu_time_beside(const Series& real) const {
    if (real.key.metric != results::kRealTime || real.contended ||
        real.key.name.find("/manual_time") != std::string_view::npos ||
        settings_.counters.contains(results::kCpuTime)) {
      return std::nullopt;
    }
    const auto found = index_.find({real.key.program, real.key.name, results::kCpuTime});
    if (found == index_.end()) return std::nullopt;
    const Series& cpu = series_[found->second];
    const bool same_commits = std::equal(
        real.by_commit.begin(), real.by_commit.end(), cpu.by_commit.begin(), cpu.by_commit.end(),
        [](const auto& a, const auto& b) { return a.first == b.first; });
    return same_commits ? std::optional(trend_of(cpu)) : std::nullopt;
  }

  // Where the gate decided the same step in pairs, its verdict stands in place of the series'.
  void drop_what_pairs_settle(Trend& trend, std::string_view metric) const {
    const auto chain = chains_.find({trend.name, metric});
    if (chain == chains_.end()) return;
    std::erase_if(trend.shifts, [&](const Shift& shift) {
      return std::any_of(chain->second.begin(), chain->second.end(), [&](const auto& entry) {
        const Link& link = entry.second;
        return link.run->commit == trend.points[shift.to].commit &&
               link.run->base_commit == trend.points[shift.from].commit &&
               link.change->verdict != "inconclusive";
      });
    });
  }

  Trend chain_of(const ChainKey& key, const Links& links) const {
    Trend trend = empty_trend(std::string(key.first), key.second);
    trend.paired = true;
    trend.basis = ", paired";
    std::size_t left = links.size();
    for (const auto& [commit, link] : links) {
      if (left-- > last_) continue;
      const Run& run = *link.run;
      const PairedChange& found = *link.change;
      const std::size_t age = ages_.at(run.commit);
      if (trend.points.empty()) {
        trend.points.push_back(
            {run.base_commit.empty() ? "base" : run.base_commit, "", found.base, age + 1});
      }
      const double before = trend.points.back().value;
      const double moved = before * (1 + found.change);
      trend.points.push_back(
          {run.commit, run.date, std::isnormal(moved) ? moved : found.base, age});
      const double growth = std::log1p(found.change);
      const bool doubtful = found.verdict == "inconclusive" &&
                            compare::too_large_to_pass(trend.higher_is_better ? -growth : growth);
      if (found.verdict != "regressed" && found.verdict != "improved" && !doubtful) continue;
      trend.shifts.push_back({.from = trend.points.size() - 2,
                              .to = trend.points.size() - 1,
                              .before = before,
                              .after = trend.points.back().value,
                              .change = found.change,
                              .worse = found.verdict != "improved",
                              .doubtful = doubtful});
    }
    return trend;
  }

  std::string_view host_;
  const compare::Settings& settings_;
  const Ages& ages_;
  std::size_t last_;
  std::vector<std::vector<const Run*>> commits_;    // The runs of each.
  std::vector<std::vector<std::string>> programs_;  // And the names of their programs.
  std::set<std::string_view> shared_;
  std::vector<Series> series_;
  std::map<Key, std::size_t> index_;
  std::map<ChainKey, Links> chains_;
};

absl::StatusOr<History> read_history_or_comparison(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, io::read_bytes(path));
  const std::string text = io::decode_text(bytes);
  if (!looks_like_comparison(text)) return read_history(path);
  History history{.source = path};
  WEIR_ASSIGN_OR_RETURN(history.runs.emplace_back(), import_run(text, path, history.warnings));
  history.runs.back().commit = "candidate";
  return history;
}

}  // namespace

std::map<std::string, std::string> hosts_of(const History& history) {
  std::set<std::string> kinds;
  for (const Run& run : history.runs) kinds.insert(run.host);
  return results::join_kinds(kinds);
}

Trends find_trends(const History& history, const compare::Settings& settings,
                   std::size_t last_commits) {
  const std::map<std::string, std::string> host_of = hosts_of(history);
  std::map<std::string_view, std::vector<const Run*>> hosts;
  Ages ages;
  for (const Run& run : history.runs) {
    hosts[host_of.at(run.host)].push_back(&run);
    ages.try_emplace(run.commit, ages.size());
  }
  for (auto& [commit, age] : ages) age = ages.size() - 1 - age;
  Trends trends{.source = history.source, .warnings = history.warnings};
  for (const auto& [host, runs] : hosts) {
    HostRecord(host, runs, settings, ages, last_commits).add_trends(trends);
  }
  return trends;
}

absl::StatusOr<Trends> load_trends(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(const History history, read_history_or_comparison(path));
  WEIR_ASSIGN_OR_RETURN(const compare::Settings settings, compare::read_settings(""));
  return find_trends(history, settings);
}

}  // namespace weir::tool::history
