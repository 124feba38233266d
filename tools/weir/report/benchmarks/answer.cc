#include "tools/weir/report/benchmarks/answer.h"

#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/benchmarks/case_name.h"
#include "tools/weir/report/benchmarks/queue_name.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

// The last -O option is the one that counts.
bool is_optimised(std::string_view flags) {
  bool optimised = false;
  for (const std::string_view flag : io::split(flags, ' ')) {
    if (flag.starts_with("-O")) optimised = flag != "-O0" && flag != "-Og";
  }
  return optimised;
}

int digits_for(double ratio) { return ratio < 1 ? 2 : 3; }

std::string ratio_digits(double ratio) { return io::format_number(ratio, digits_for(ratio)); }

std::string ratio_text(double ratio, Notation notation) {
  return io::format(ratio, Unit::kRatio, notation, digits_for(ratio));
}

std::string range_of(const Interval& interval, std::string_view between) {
  return io::cat(ratio_digits(interval.low), between, ratio_digits(interval.high));
}

std::string tally_of(const std::vector<Duel>& judged) {
  std::size_t won = 0;
  std::size_t lost = 0;
  std::size_t unjudged = 0;
  for (const Duel& duel : judged) {
    if (duel.lead.won()) ++won;
    if (duel.lead.lost()) ++lost;
    if (!duel.lead.interval) ++unjudged;
  }
  const std::size_t close = judged.size() - won - lost - unjudged;
  std::vector<std::string> parts;
  if (won > 0) parts.push_back(io::cat("faster in ", won));
  if (lost > 0) parts.push_back(io::cat("slower in ", lost));
  if (close > 0) parts.push_back(io::cat("too close to call in ", close));
  if (unjudged > 0) parts.push_back(io::cat("run too few times to judge in ", unjudged));
  return io::in_words(parts);
}

// Empty unless there are cases of both kinds.
std::string split_by_work(const std::vector<Duel>& duels, Notation notation) {
  std::vector<Duel> working;
  std::vector<Duel> flat_out;
  for (const Duel& duel : duels) {
    (duel.own->rows.front()->typical("work_ns") > 0 ? working : flat_out).push_back(duel);
  }
  const std::optional<results::Ratio> with_work = overall_ratio(working);
  const std::optional<results::Ratio> without = overall_ratio(flat_out);
  if (!with_work || !without) return "";
  return io::cat(ratio_text(with_work->value, notation), " with work between calls, ",
                 ratio_text(without->value, notation), " flat out; ");
}

std::string sentence_of(const Headline& headline, const std::vector<Duel>& duels,
                        const results::Ratio& overall, Notation notation) {
  const Duel& worst = duels.front();
  const std::string peer = queue_in_words(*worst.peer);
  const std::string_view among = headline.only_one_order ? " that keeps one order"
                                 : worst.own->guarantees.role == bench::Role::kBare
                                     ? ""
                                     : " with the same limits";
  const std::string lead =
      io::cat(headline.name, " ran at ", ratio_text(overall.value, notation), " the speed of ",
              duels.size() == 1 ? peer + ", " : "", "the best peer", among, " (",
              split_by_work(duels, notation),
              overall.interval ? "95% interval " + range_of(*overall.interval, " to ")
                               : "too few rounds for an interval",
              ')');
  if (duels.size() == 1) {
    const bool close = overall.interval && !overall.won() && !overall.lost();
    return lead + (close ? ", which is too close to call." : ".");
  }
  return io::cat(lead, ", as a geometric mean over ", duels.size(), " cases: it was ",
                 tally_of(duels), ", and at worst ran at ", ratio_text(worst.lead.value, notation),
                 " the speed of ", peer, " (", brief(case_in_words(worst.source->name)), ").");
}

void add_generator_caution(const Suite& suite, std::vector<Highlight>& all) {
  double top_speed = HUGE_VAL;
  bool lacks_cpus = false;
  for (const Entry& entry : suite.entries) {
    const double offered = entry.counter("offered_per_second");
    const double most = entry.counter("generator_per_second");
    if (offered > most) top_speed = std::min(top_speed, most);
    lacks_cpus = lacks_cpus || (offered > 0 && entry.counter("oversubscribed") > 0);
  }
  const auto add = [&all](const std::string& why) {
    all.push_back({Highlight::Tone::kCaution, "Generator",
                   io::cat("The producers could not keep to their schedule, ", why)});
  };
  if (top_speed < HUGE_VAL) {
    add(io::cat("since even with no queue they send only ", io::format_rate(top_speed),
                ". Figures at higher rates show that limit, and not the queue's."));
  }
  if (lacks_cpus) {
    add("since they had to share CPUs. Where they did, the figures show the scheduler.");
  }
}

}  // namespace

cli::Cell ratio_cell(const results::Ratio& measured, Notation notation) {
  const std::string ratio = ratio_text(measured.value, notation);
  if (!measured.interval) return ratio;
  return {io::cat(ratio, " (",
                  range_of(*measured.interval, notation == Notation::kPage ? "–" : "-"), ')'),
          measured.won()    ? cli::Style::kGood
          : measured.lost() ? cli::Style::kBad
                            : cli::Style::kPlain};
}

std::vector<Highlight> cautions(const Suite& suite) {
  std::vector<Highlight> all;
  const auto add = [&all](const char* topic, const auto&... pieces) {
    all.push_back({Highlight::Tone::kCaution, topic, io::cat(pieces...)});
  };
  const auto number = [&suite](std::string_view key) {
    return io::parse_number(suite.field(key)).value_or(0);
  };
  const std::string_view flags = suite.field("weir_flags");
  if (!suite.emulated) add_generator_caution(suite, all);
  if (suite.emulated) {
    add("Emulated", "These benchmarks ran under emulation. Their times say nothing of any real ",
        "CPU, and no finding is drawn from them.");
  } else if (suite.results->context.fields.contains("weir_flags") &&
             (!is_optimised(flags) || flags.find("-fsanitize") != std::string_view::npos)) {
    add("Build", "The program was built without optimisation or with a sanitizer, so its times ",
        "do not show what a release does.");
  }
  for (const auto& [name, guarantees] : suite.contenders) {
    if (name != guarantees.library || !guarantees.lacks.ends_with("an optimised build")) continue;
    add("Build", brief(name), " was compiled without optimisation, so it seems slower than it is.");
  }
  if (suite.field("weir_busy") == "yes") {
    add("Busy machine", "Other work took ", io::format_percent(number("weir_others_cpu_share"), 0),
        " of the CPUs during the run. Measure again on a quiet machine before you rely on these ",
        "figures.");
  }
  if (suite.field("weir_distance_changed") == "yes") {
    add("Cores moved", "The time from core to core varied from ",
        io::format_number(number("weir_core_to_core_low_ns"), 2), " to ",
        io::format_number(number("weir_core_to_core_high_ns"), 2),
        " ns during the run, so rivals may not have met the same machine.");
  }
  if (const std::string_view why = suite.field("weir_incomplete"); !why.empty()) {
    add("Incomplete", "Benchmarks are missing: ", brief(why), '.');
  }
  if (const std::string_view part = suite.field("weir_part"); !part.empty()) {
    add("Incomplete", "This is only part ", brief(part), " of a suite.");
  }
  if (suite.field("cpu_scaling_enabled") == "true") {
    add("CPU scaling", "The CPU's clock rate was free to change, which adds noise.");
  }
  return all;
}

results::Contest::Test Headline::peers_in(const results::Contest& contest) const {
  return [own = contest.find(contender), ordered = only_one_order](const results::Rival& each) {
    return own != nullptr && results::is_peer_of(each.guarantees, own->guarantees) &&
           (!ordered || results::keeps_one_order(each.guarantees));
  };
}

std::vector<Headline> headlines_of(const Suite& suite) {
  const auto headline = [&suite](const std::string& contender, bool only_one_order) {
    const auto known = suite.contenders.find(contender);
    const bool is_weirs =
        known != suite.contenders.end() && known->second.role == bench::Role::kWeir;
    return Headline{contender,
                    is_weirs ? queue_in_words({contender, known->second}) : brief(contender),
                    only_one_order};
  };
  if (suite.subject != "weir" || !suite.contenders.contains("weir-lanes")) {
    return {headline(suite.subject, false)};
  }
  return {headline("weir-lanes", false), headline("weir", true)};
}

std::vector<Duel> duels_of(const Suite& suite, const Headline& headline) {
  std::vector<Duel> duels;
  for (const Case& each : suite.cases) {
    const results::Rival* const peer = headline.best_peer_in(each.contest);
    if (suite.emulated || peer == nullptr || is_curve_case(each.name)) continue;
    const results::Rival* const own = each.contest.find(headline.contender);
    if (const auto lead = results::lead_over(*own, *peer))
      duels.push_back({&each, own, peer, *lead});
  }
  std::stable_sort(duels.begin(), duels.end(),
                   [](const Duel& a, const Duel& b) { return a.lead.value < b.lead.value; });
  return duels;
}

std::vector<Duel> overall_duels(const Suite& suite, const Headline& headline) {
  std::vector<Duel> duels = duels_of(suite, headline);
  const auto is_feature = [](const Duel& duel) { return is_feature_case(duel.source->name); };
  if (!std::ranges::all_of(duels, is_feature)) std::erase_if(duels, is_feature);
  return duels;
}

std::optional<results::Ratio> overall_ratio(const std::vector<Duel>& duels) {
  std::vector<std::vector<results::Round>> cases;
  cases.reserve(duels.size());
  for (const Duel& duel : duels) cases.push_back(results::rounds_of_lead(*duel.own, *duel.peer));
  return results::ratio_of(results::geometric_means(cases));
}

std::vector<Highlight> overall_findings(const Suite& suite, Notation notation) {
  std::vector<Highlight> findings;
  for (const Headline& headline : headlines_of(suite)) {
    const std::vector<Duel> duels = overall_duels(suite, headline);
    if (const std::optional<results::Ratio> overall = overall_ratio(duels)) {
      findings.push_back({.topic = headline.only_one_order ? "In one order" : "Overall",
                          .text = sentence_of(headline, duels, *overall, notation)});
    }
  }
  return findings;
}

}  // namespace weir::tool::report
