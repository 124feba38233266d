#include "tools/weir/report/benchmarks/answer.h"

#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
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

std::string range_of(const Interval& interval, std::string_view between) {
  return io::cat(ratio_digits(interval.low), between, ratio_digits(interval.high));
}

std::string tally_of(const std::vector<const Case*>& judged) {
  std::size_t won = 0;
  std::size_t lost = 0;
  std::size_t unjudged = 0;
  for (const Case* contest : judged) {
    if (contest->speedup->won()) ++won;
    if (contest->speedup->lost()) ++lost;
    if (!contest->speedup->interval) ++unjudged;
  }
  const std::size_t close = judged.size() - won - lost - unjudged;
  std::vector<std::string> parts;
  if (won > 0) parts.push_back(io::cat("faster in ", won));
  if (lost > 0) parts.push_back(io::cat("slower in ", lost));
  if (close > 0) parts.push_back(io::cat("too close to call in ", close));
  if (unjudged > 0) parts.push_back(io::cat("run too few times to judge in ", unjudged));
  return io::in_words(parts);
}

}  // namespace

std::string Notation::time(double nanoseconds) const {
  if (!ascii) return io::show(nanoseconds, Unit::kNanoseconds);
  return std::isnan(nanoseconds) ? "" : io::format_nanoseconds(nanoseconds);
}

std::string Notation::ratio(double value) const {
  return ascii ? ratio_digits(value) + "x" : io::show(value, Unit::kRatio, digits_for(value));
}

cli::Cell Notation::ratio_cell(const results::Ratio& measured) const {
  if (!measured.interval) return ratio(measured.value);
  return {
      io::cat(ratio(measured.value), " (", range_of(*measured.interval, ascii ? "-" : "–"), ')'),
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

std::optional<results::Ratio> overall_ratio(const Suite& suite) {
  std::vector<std::vector<results::Round>> cases;
  for (const Case* contest : suite.ranked_cases()) {
    cases.push_back(results::paired_rounds(contest->best_peer()->benchmark,
                                           contest->subject()->benchmark, results::kRealTime));
  }
  return results::ratio_of(results::geometric_means(cases));
}

std::string overall_sentence(const Suite& suite, Notation notation) {
  const std::optional<results::Ratio> overall = overall_ratio(suite);
  if (!overall) return "";
  const std::vector<const Case*> judged = suite.ranked_cases();
  const Case& worst = *judged.front();
  const std::string peer = brief(worst.best_peer()->contender);
  const std::string lead = io::cat(
      brief(suite.subject), " ran at ", notation.ratio(overall->value), " the speed of ",
      judged.size() == 1 ? peer + ", " : "", "the best peer",
      worst.subject()->guarantees.role == bench::Role::kBare ? "" : " with the same limits", " (",
      overall->interval ? "95% interval " + range_of(*overall->interval, " to ")
                        : "too few rounds for an interval",
      ')');
  if (judged.size() == 1) {
    const bool close = overall->interval && !overall->won() && !overall->lost();
    return lead + (close ? ", which is too close to call." : ".");
  }
  return io::cat(lead, ", as a geometric mean over ", judged.size(), " cases: it was ",
                 tally_of(judged), ", and at worst ran at ", notation.ratio(worst.speedup->value),
                 " the speed of ", peer, " (", brief(worst.name), ").");
}

}  // namespace weir::tool::report
