// Which queue to take for each kind of load.
#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/benchmarks/answer.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

// A contender that ran every case of a kind of load.
struct Candidate {
  const Entry* entry = nullptr;  // any one of its rows
  std::vector<const results::Benchmark*> rows{};
  double log_time = 0;  // summed over the cases
};

// Fastest first.
std::vector<Candidate> candidates_in(const std::vector<const Case*>& cases) {
  std::map<std::string_view, Candidate> by_name;
  for (const Case* contest : cases) {
    for (const Entry& entry : contest->entries) {
      if (!(entry.time > 0) || entry.guarantees.role == bench::Role::kReference) continue;
      Candidate& candidate = by_name[entry.contender];
      candidate.entry = &entry;
      candidate.rows.push_back(entry.benchmark);
      candidate.log_time += std::log(entry.time);
    }
  }
  std::vector<Candidate> all;
  for (auto& [name, candidate] : by_name) {
    if (candidate.rows.size() == cases.size()) all.push_back(std::move(candidate));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Candidate& a, const Candidate& b) { return a.log_time < b.log_time; });
  return all;
}

std::optional<results::Ratio> speed_over(const Candidate& one, const Candidate& other) {
  std::vector<std::vector<results::Round>> cases;
  for (std::size_t i = 0; i < one.rows.size(); ++i) {
    cases.push_back(results::paired_rounds(other.rows[i], one.rows[i], results::kRealTime));
  }
  return results::ratio_of(results::geometric_means(cases));
}

template <class Test>
const Candidate* fastest_that(const std::vector<Candidate>& all, Test passes) {
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const Candidate& each) { return passes(*each.entry); });
  return found == all.end() ? nullptr : &*found;
}

template <class Test>
Choice choose(const std::vector<Candidate>& all, Test fits) {
  const Candidate* const first = fastest_that(all, fits);
  if (first == nullptr) return {};
  const Candidate* const next = fastest_that(all, [&](const Entry& entry) {
    return fits(entry) && entry.guarantees.library != first->entry->guarantees.library;
  });
  return {first->entry->contender,
          next == nullptr || speed_over(*first, *next).value_or(results::Ratio()).won()};
}

Advice advice_for(std::string load, const std::vector<Candidate>& all, const Suite& suite) {
  const auto limited = [](const Entry& entry) {
    return entry.guarantees.role != bench::Role::kBare;
  };
  Advice advice{
      .load = std::move(load),
      .one_order = choose(
          all, [&](const Entry& entry) { return limited(entry) && entry.keeps_one_order(); }),
      .any_order = choose(all, limited),
      .no_byte_limit = choose(all, [](const Entry&) { return true; })};
  const Candidate* const subject =
      fastest_that(all, [&](const Entry& entry) { return entry.contender == suite.subject; });
  if (subject == nullptr) return advice;
  const Candidate* const peer =
      fastest_that(all, [&](const Entry& entry) { return entry.is_peer_of(*subject->entry); });
  if (peer != nullptr) advice.speedup = speed_over(*subject, *peer);
  return advice;
}

}  // namespace

std::vector<Advice> advise(const Suite& suite) {
  if (suite.emulated) return {};
  std::vector<std::string> loads;
  std::map<std::string, std::vector<const Case*>> cases;
  for (const Case& contest : suite.cases) {
    const std::string load = kind_of_load(contest.name);
    if (load.empty() || contest.entries.size() < 2) continue;
    if (cases[load].empty()) loads.push_back(load);
    cases[load].push_back(&contest);
  }
  std::vector<Advice> all;
  for (const std::string& load : loads) {
    const std::vector<Candidate> candidates = candidates_in(cases[load]);
    if (candidates.size() > 1) all.push_back(advice_for(load, candidates, suite));
  }
  return all;
}

Listing advice_listing(const Suite& suite, Notation notation) {
  // Only the queues that meet a user's stated needs have run, so the fastest of all is the choice.
  const bool needs_stated = suite.field("weir_custom").find("--needs") != std::string_view::npos;
  std::vector<cli::Column> columns{"Load", "For one order", "For any order", "With no byte limit"};
  if (needs_stated) columns = {"Load", "For your needs"};
  columns.emplace_back(brief(suite.subject) + " over best peer", kNumeric);
  Listing listing{.title = "Which queue to take on this machine",
                  .table = cli::Table(std::move(columns)),
                  .folded = false};
  for (const Advice& advice : advise(suite)) {
    std::vector<cli::Cell> row{brief(advice.load)};
    std::vector choices{advice.one_order, advice.any_order, advice.no_byte_limit};
    if (needs_stated) choices = {advice.no_byte_limit};
    for (const Choice& choice : choices) {
      const bool close = !choice.clear && !choice.contender.empty();
      if (close) listing.note = "~ marks a choice that is not clearly ahead of the next queue.";
      row.emplace_back(brief(choice.contender) + (close ? " ~" : ""));
    }
    row.push_back(advice.speedup ? notation.ratio_cell(*advice.speedup) : "");
    listing.table.add_row(std::move(row));
  }
  return listing;
}

}  // namespace weir::tool::report
