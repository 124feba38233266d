#include <algorithm>
#include <array>
#include <utility>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/results.h"
#include "tools/weir/regress/publishing/render.h"

namespace weir::tool::compare {
namespace {

std::string_view unit_of(std::string_view metric) {
  return results::is_time(metric) ? "ns" : metric;
}

// The time needs no mention.
std::string title_of(const Row& row) {
  return row.metric == results::kRealTime ? row.name : io::cat(row.name, " (", row.metric, ")");
}

io::Json json_of(const Row& row) {
  const auto& interval = row.interval;
  return io::Json::object({
      {"name", row.name},
      {"program", row.program.empty() ? io::Json() : io::Json(row.program)},
      {"metric", row.metric},
      {"change", row.change},
      {"verdict", to_string(row.verdict)},
      {"base", row.base},
      {"candidate", row.candidate},
      {"unit", unit_of(row.metric)},
      {"better", row.better == Better::kLower ? "lower" : "higher"},
      {"threshold", row.threshold},
      {"interval", interval ? io::Json::array({interval->low, interval->high}) : io::Json()},
      {"p_value", row.p_value},
      {"detectable", row.detectable},
      {"base_samples", row.base_samples.size()},
      {"candidate_samples", row.candidate_samples.size()},
      {"note", row.note},
  });
}

std::string describe_row(const Row& row) {
  std::string text(to_string(row.verdict));
  if (!row.program.empty()) text += " in " + row.program;
  if (row.base && row.candidate) {
    text += io::cat(": ", format_value(row.metric, *row.base), " to ",
                    format_value(row.metric, *row.candidate));
  }
  if (row.change) text += io::cat(" (", io::format_change(*row.change), ")");
  return row.note.empty() ? text : io::cat(text, "; ", row.note);
}

class JunitSuite {
 public:
  enum class End : std::uint8_t { kFailure, kError, kSkipped, kPassed };

  void add(std::string_view name, End end, std::string_view message) {
    constexpr std::array<std::string_view, 3> kElements{"failure", "error", "skipped"};
    const auto index = static_cast<std::size_t>(end);
    ++counts_[index];
    const std::string text = io::escape_xml(message);
    cases_ +=
        io::cat(R"(    <testcase classname="benchmarks" name=")", io::escape_xml(name), "\">",
                end == End::kPassed ? io::cat("<system-out>", text, "</system-out>")
                                    : io::cat("<", kElements[index], " message=\"", text, "\"/>"),
                "</testcase>\n");
  }

  std::string xml() const {
    return io::cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n",
                   R"(  <testsuite name="weir" tests=")",
                   counts_[0] + counts_[1] + counts_[2] + counts_[3], "\" failures=\"", counts_[0],
                   "\" errors=\"", counts_[1], "\" skipped=\"", counts_[2], "\">\n", cases_,
                   "  </testsuite>\n</testsuites>\n");
  }

 private:
  std::array<std::size_t, 4> counts_{};
  std::string cases_;
};

JunitSuite::End junit_end(Verdict verdict, bool strict) {
  using End = JunitSuite::End;
  switch (verdict) {
    case Verdict::kRegressed:
      return End::kFailure;
    case Verdict::kError:
    case Verdict::kMissing:
      return End::kError;
    case Verdict::kInconclusive:
      return strict ? End::kFailure : End::kSkipped;
    case Verdict::kIncomparable:
    case Verdict::kSkipped:
      return End::kSkipped;
    default:
      return End::kPassed;
  }
}

}  // namespace

io::Json json_of_functions(const Diagnosis& diagnosis) {
  io::Json functions = io::Json::array();
  for (const FunctionCost& function : diagnosis.functions) {
    functions.push_back(io::Json::object({{"name", function.name},
                                          {"change", function.change},
                                          {"base", function.base},
                                          {"candidate", function.candidate},
                                          {"unit", diagnosis.unit}}));
  }
  return functions;
}

std::string render_json(const Comparison& comparison) {
  io::Json rows = io::Json::array();
  for (const Row& row : comparison.rows) rows.push_back(json_of(row));
  io::Json budgets = io::Json::array();
  for (const BudgetCheck& check : comparison.budgets) {
    budgets.push_back(
        io::Json::object({{"name", check.name},
                          {"metric", check.metric},
                          {check.better == Better::kLower ? "max" : "min", check.limit},
                          {"value", check.value},
                          {"met", check.met()}}));
  }
  io::Json document = io::Json::object(
      {{"format", kComparisonFormat},
       {"version", kComparisonVersion},
       {"base", comparison.base},
       {"candidate", comparison.candidate},
       {"method", comparison.method},
       {"paired", comparison.paired},
       {"interrupted", comparison.interrupted},
       {"failure", comparison.failure.empty() ? io::Json() : io::Json(comparison.failure)},
       {"host", comparison.host},
       {"date", comparison.date},
       {"base_commit", comparison.base_commit},
       {"notes", io::Json::array_of(comparison.notes)}});
  io::Json diagnoses = io::Json::array();
  for (const Diagnosis& diagnosis : comparison.diagnoses) {
    diagnoses.push_back(io::Json::object({{"name", diagnosis.benchmark},
                                          {"functions", json_of_functions(diagnosis)},
                                          {"note", diagnosis.note}}));
  }
  document.set("diagnoses", std::move(diagnoses));
  document.set("benchmarks", std::move(rows)).set("budgets", std::move(budgets));
  return io::write_json(document);
}

std::string render_junit(const Comparison& comparison, bool strict) {
  using End = JunitSuite::End;
  JunitSuite suite;
  for (const Row& row : comparison.rows) {
    suite.add(title_of(row),
              row.too_doubtful() ? JunitSuite::End::kFailure : junit_end(row.verdict, strict),
              describe_row(row));
  }
  for (const BudgetCheck& check : comparison.budgets) {
    suite.add(io::cat(check.name, " (", check.metric, " budget)"),
              check.met() ? End::kPassed : End::kFailure, describe_budget(check));
  }
  if (!comparison.failure.empty()) {
    suite.add("comparison", End::kError, comparison.failure);
  } else if (comparison.interrupted) {
    suite.add("comparison", End::kError, "the run was interrupted");
  } else if (!compared_anything(comparison)) {
    suite.add("comparison", End::kError, "nothing could be compared");
  }
  return suite.xml();
}

std::string render_action_benchmark(const Comparison& comparison, Better better) {
  io::Json entries = io::Json::array();
  for (const Row& row : comparison.rows) {
    if (row.better != better || !row.candidate) continue;
    const std::vector<double>& samples = row.candidate_samples;
    const double spread =
        samples.empty()
            ? 0
            : (bench::stats::quantile(samples, 0.75) - bench::stats::quantile(samples, 0.25)) / 2;
    entries.push_back(io::Json::object({{"name", title_of(row)},
                                        {"unit", unit_of(row.metric)},
                                        {"value", *row.candidate},
                                        {"range", "\u00b1 " + io::format_number(spread)}}));
  }
  return io::write_json(entries);
}

}  // namespace weir::tool::compare
