#include "tools/weir/report/benchmarks/advice.h"

#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/benchmarks/benchmarks.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/panel_grid.h"
#include "tools/weir/report/benchmarks/queue_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

using results::Rival;

// A smaller lead comes and goes between runs, however many rounds show it within one.
constexpr double kLeastLead = 1.05;

bool has_limits(const Rival& rival) {
  return can_be_taken(rival) && rival.guarantees.role != bench::Role::kBare;
}

bool has_limits_and_one_order(const Rival& rival) {
  return has_limits(rival) && results::keeps_one_order(rival.guarantees);
}

bool has_fewer_guarantees(const Rival* one, const Rival* other) {
  const auto rank = [](const bench::Guarantees& each) {
    const auto items = [](const std::string& list, char between) {
      return std::count(list.begin(), list.end(), between) + (list.empty() ? 0 : 1);
    };
    return std::tuple(-items(each.lacks, ','), items(each.promises, ' '), each.library);
  };
  return rank(one->guarantees) < rank(other->guarantees);
}

std::optional<results::Ratio> lead_in(const Load& load, const Headline& headline) {
  const Rival* const own = load.contest.find(headline.contender);
  const Rival* const peer = headline.best_peer_in(load.contest);
  return peer != nullptr ? results::lead_over(*own, *peer) : std::nullopt;
}

// What the marks in the table mean.
struct Footnotes {
  bool tie = false;
  bool wrapper = false;
  bool lock = false;

  cli::Cell cell_for(const Choice& choice, bool needs_limit) {
    if (choice.queue == nullptr) return "";
    tie = tie || !choice.tied_with.empty();
    const bool needs_wrapper = needs_limit && is_wrapped(*choice.queue);
    wrapper = wrapper || needs_wrapper;
    lock = lock || choice.queue->guarantees.role == bench::Role::kMutex;
    return io::cat(queue_in_words(*choice.queue), needs_wrapper ? "*" : "",
                   choice.tied_with.empty() ? "" : " (tie)");
  }

  std::string text() const {
    return std::string(io::trim(
        io::cat(tie ? "A tie names the queue with more guarantees. " : "",
                lock ? "A mutex guards a std::deque. " : "",
                wrapper ? "* You must add the byte limit yourself, with a counter." : "")));
  }
};

}  // namespace

const std::array<Need, 3> kNeeds{{{"For one order", "one_order", has_limits_and_one_order},
                                  {"For any order", "any_order", has_limits},
                                  {"With no byte limit", "no_byte_limit", can_be_taken}}};

std::vector<Load> loads_of(const Suite& suite) {
  if (suite.emulated) return {};
  std::vector<Load> loads;
  std::map<std::string, std::size_t> places;
  for (const Case& each : suite.cases) {
    const std::string name = kind_of_load(each.name);
    if (name.empty() || each.entries.size() < 2) continue;
    const auto [place, added] = places.try_emplace(name, loads.size());
    if (added) loads.push_back({name});
    loads[place->second].cases.push_back(&each);
  }
  for (Load& load : loads) {
    std::vector<const results::Contest*> contests;
    contests.reserve(load.cases.size());
    for (const Case* each : load.cases) contests.push_back(&each->contest);
    load.contest = results::Contest::joined(contests);
  }
  std::erase_if(loads, [](const Load& load) {
    return std::ranges::count_if(load.contest.rivals(), [](const Rival& each) {
             return each.guarantees.role != bench::Role::kReference;
           }) < 2;
  });
  return loads;
}

Choice choose(const Load& load, const Need& need) {
  std::vector<const Rival*> level = load.contest.libraries(need.is_met_by);
  if (level.empty()) return {};
  const Rival& fastest = *level.front();
  const bool was_screened = fastest.rounds() >= results::kRoundsForAnInterval;
  std::erase_if(level, [&](const Rival* other) {
    const results::Ratio lead = results::lead_over(fastest, *other).value_or(results::Ratio());
    // Without intervals, only a wide lead says anything.
    return lead.interval ? lead.interval->low > kLeastLead : was_screened || lead.value > kHopeless;
  });
  const auto chosen = std::max_element(level.begin(), level.end(), has_fewer_guarantees);
  Choice choice{*chosen};
  level.erase(chosen);
  choice.tied_with = std::move(level);
  return choice;
}

Listing advice_listing(const Suite& suite, Notation notation) {
  // Only the queues that meet a user's stated needs have run, so the fastest of all is the choice.
  const bool needs_stated = suite.field("weir_custom").find("--needs") != std::string_view::npos;
  const std::span<const Need> needs = std::span(kNeeds).last(needs_stated ? 1 : kNeeds.size());
  const std::vector<Headline> headlines = headlines_of(suite);
  std::vector<cli::Column> columns{"Load"};
  for (const Need& need : needs) columns.emplace_back(needs_stated ? "For your needs" : need.title);
  // Two more columns would not fit a terminal, and the page has them as a chart.
  const bool shows_lead = headlines.size() == 1;
  if (shows_lead) columns.emplace_back(headlines[0].name + " over best peer", kNumeric);
  Listing listing{.title = "Which queue to take on this machine",
                  .table = cli::Table(std::move(columns)),
                  .folded = false};
  Footnotes footnotes;
  for (const Load& load : loads_of(suite)) {
    std::vector<cli::Cell> row{brief(load.name)};
    for (const Need& need : needs) {
      row.push_back(
          footnotes.cell_for(choose(load, need), needs_stated || &need != &kNeeds.back()));
    }
    if (shows_lead) {
      const std::optional<results::Ratio> lead = lead_in(load, headlines[0]);
      row.push_back(lead ? ratio_cell(*lead, notation) : "");
    }
    listing.table.add_row(std::move(row));
  }
  listing.note = footnotes.text();
  return listing;
}

Chart answer_chart(const Suite& suite) {
  const std::vector<Load> loads = loads_of(suite);
  PanelGrid grid({&suite, 1});
  for (const Headline& headline : headlines_of(suite)) {
    RowPlot plot = empty_lead_plot();
    for (const Load& load : loads) {
      if (const std::optional<results::Ratio> lead = lead_in(load, headline)) {
        plot.rows.push_back(lead_row(brief(load.name), *lead,
                                     queue_in_words(*headline.best_peer_in(load.contest))));
      }
    }
    if (plot.rows.size() < 2) continue;
    grid.add("", suite,
             {.title = io::cat(headline.name, " against ",
                               headline.only_one_order ? "those in one order" : "every peer"),
              .plot = std::move(plot)});
  }
  return std::move(grid).finish({.id = "answer", .title = "Speed by kind of load"}, 2);
}

}  // namespace weir::tool::report
