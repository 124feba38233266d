#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/results.h"
#include "tools/weir/regress/publishing/render.h"

namespace weir::tool::compare {
namespace {

constexpr std::size_t kWidestName = 200;  // Every line of a table is as wide as its widest.
constexpr std::size_t kWidestNote = 500;

// A rate that agrees with its benchmark's time would only say the same again.
std::vector<const Row*> rows_worth_showing(const Comparison& comparison) {
  std::unordered_map<std::string_view, Verdict> of_time;
  for (const Row& row : comparison.rows) {
    if (row.metric == results::kRealTime) of_time[row.name] = row.verdict;
  }
  std::vector<const Row*> shown;
  for (const Row& row : comparison.rows) {
    const auto time = of_time.find(row.name);
    const bool repeats = time != of_time.end() && time->second == row.verdict;
    if (!repeats || !results::is_rate(row.metric) || (row.too_doubtful() && !row.unmeasured))
      shown.push_back(&row);
  }
  return shown;
}

cli::Style style_of(Verdict verdict) {
  if (verdict <= Verdict::kMissing) return cli::Style::kBad;
  if (verdict <= Verdict::kIncomparable) return cli::Style::kWarning;
  return verdict == Verdict::kImproved ? cli::Style::kGood : cli::Style::kPlain;
}

struct AnnotatedTable {
  cli::Table table{{"benchmark",
                    "metric",
                    {"base", cli::Align::kRight},
                    {"candidate", cli::Align::kRight},
                    {"change", cli::Align::kRight},
                    {"interval", cli::Align::kRight},
                    {"n", cli::Align::kRight},
                    "verdict"}};
  std::vector<std::string> footnotes;
};

AnnotatedTable tabulate(std::span<const Row* const> rows) {
  AnnotatedTable result;
  std::unordered_map<std::string_view, std::size_t> numbers;
  for (const Row* row : rows) {
    std::string verdict(to_string(row->verdict));
    if (!row->note.empty()) {
      const auto [entry, added] = numbers.try_emplace(row->note, numbers.size() + 1);
      const std::string mark = io::cat("(", entry->second, ")");
      if (added) result.footnotes.push_back(mark + " " + io::ellipsize(row->note, kWidestNote));
      verdict += " " + mark;
    }
    const auto value = [&](std::optional<double> x) {
      return x ? format_value(row->metric, *x) : "";
    };
    const std::size_t samples = std::min(row->base_samples.size(), row->candidate_samples.size());
    result.table.add_row({io::ellipsize(row->title(), kWidestName),
                          io::ellipsize(row->metric, kWidestName),
                          value(row->base),
                          value(row->candidate),
                          row->change ? io::format_change(*row->change) : "",
                          row->interval ? io::cat(io::format_change(row->interval->low), " to ",
                                                  io::format_change(row->interval->high))
                                        : "",
                          samples > 0 ? io::cat(samples) : "",
                          {verdict, style_of(row->verdict)}});
  }
  return result;
}

// As in "1 regressed, 7 unchanged".
std::string tally(const Comparison& comparison, std::span<const Row* const> rows) {
  std::array<std::size_t, kVerdictCount> counts{};
  for (const Row* row : rows) ++counts[static_cast<std::size_t>(row->verdict)];
  std::vector<std::string> parts;
  if (comparison.interrupted) parts.emplace_back("interrupted");
  if (!compared_anything(comparison)) parts.emplace_back("nothing could be compared");
  const auto missed = std::count_if(comparison.budgets.begin(), comparison.budgets.end(),
                                    [](const BudgetCheck& check) { return !check.met(); });
  if (missed > 0) parts.push_back(io::cat(missed, " over budget"));
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    parts.push_back(io::cat(io::format_count(counts[i]), " ", to_string(static_cast<Verdict>(i))));
  }
  return io::join(parts, ", ");
}

// What stands below the table: missed budgets, footnotes and notes.
std::vector<std::string> remarks(const Comparison& comparison,
                                 const std::vector<std::string>& footnotes) {
  std::vector<std::string> lines;
  for (const BudgetCheck& check : comparison.budgets) {
    if (check.met()) continue;
    lines.push_back(io::cat("Over budget: ", check.name, ": ", describe_budget(check)));
  }
  lines.insert(lines.end(), footnotes.begin(), footnotes.end());
  lines.insert(lines.end(), comparison.notes.begin(), comparison.notes.end());
  if (std::any_of(comparison.rows.begin(), comparison.rows.end(),
                  [](const Row& row) { return row.too_doubtful(); })) {
    lines.emplace_back(
        "A benchmark that is not decided does not pass if it looks more than 50% worse, or was "
        "never "
        "measured.");
  }
  for (const Diagnosis& diagnosis : comparison.diagnoses) {
    for (std::string& line : describe_diagnosis(diagnosis)) lines.push_back(std::move(line));
  }
  return lines;
}

std::string heading(const Comparison& comparison) {
  return io::cat("Base: ", comparison.base, ". Candidate: ", comparison.candidate, ".");
}

std::string markdown_with_at_most(const Comparison& comparison, std::span<const Row* const> rows,
                                  std::size_t most) {
  const AnnotatedTable body = tabulate(rows.first(std::min(most, rows.size())));
  const auto safe = [](std::string_view text) {
    return io::escape_markdown(io::ellipsize(text, 2 * kWidestNote));
  };
  std::string text = io::cat("### Benchmarks: ", tally(comparison, rows), "\n\n",
                             safe(heading(comparison)), "\n\n", body.table.markdown(), "\n");
  if (rows.size() > most) {
    text += io::cat(io::format_count(rows.size() - most), " further rows are in the JSON.\n\n");
  }
  const std::vector<std::string> lines = remarks(comparison, body.footnotes);
  for (std::size_t i = 0; i < std::min(lines.size(), 2 * most); ++i) {
    text += io::cat("- ", safe(lines[i]), "\n");
  }
  return io::cat(text, lines.empty() ? "" : "\n", safe(comparison.method), "\n");
}

}  // namespace

std::string format_value(std::string_view metric, double value) {
  const io::Unit unit = results::unit_of(metric);
  return io::format(value, unit, io::Notation::kTerminal, unit == io::Unit::kPlain ? 4 : 3);
}

std::string describe_budget(const BudgetCheck& check) {
  return io::cat(check.metric, " is ",
                 check.value ? format_value(check.metric, *check.value) : "not reported",
                 "; the budget is at ", check.better == Better::kLower ? "most " : "least ",
                 format_value(check.metric, check.limit));
}

std::vector<std::string> describe_diagnosis(const Diagnosis& diagnosis) {
  std::vector<std::string> lines;
  if (!diagnosis.functions.empty()) {
    lines.push_back(io::cat("Functions that got dearer in ", diagnosis.benchmark, ", in ",
                            diagnosis.unit, " for an iteration:"));
  }
  for (const FunctionCost& function : diagnosis.functions) {
    lines.push_back(io::cat("  ", io::format_change(function.change), " of the whole, from ",
                            io::format_number(function.base), " to ",
                            io::format_number(function.candidate), ": ",
                            io::ellipsize(function.name, kWidestName)));
  }
  if (!diagnosis.note.empty()) lines.push_back(diagnosis.benchmark + ": " + diagnosis.note);
  return lines;
}

std::string render_terminal(const Comparison& comparison, bool color) {
  const std::vector<const Row*> rows = rows_worth_showing(comparison);
  const AnnotatedTable body = tabulate(rows);
  std::string text =
      io::cat(io::escape_terminal(heading(comparison)), "\n\n", body.table.terminal(color), "\n");
  for (const std::string& line : remarks(comparison, body.footnotes)) {
    text += io::escape_terminal(line) + "\n";
  }
  return io::cat(text, io::escape_terminal(comparison.method), "\n",
                 cli::styled("Result: " + tally(comparison, rows), cli::Style::kBold, color), "\n");
}

std::string render_markdown(const Comparison& comparison) {
  if (!comparison.failure.empty()) {
    return io::cat("### Benchmarks: failed, and nothing was compared\n\n",
                   io::escape_markdown(io::ellipsize(comparison.failure, 2 * kWidestNote)), "\n");
  }
  const std::vector<const Row*> rows = rows_worth_showing(comparison);
  for (std::size_t most = 512;; most = most * 3 / 4) {
    std::string text = markdown_with_at_most(comparison, rows, most);
    if (text.size() <= kLargestMarkdownBytes || most == 0) return text;
  }
}

}  // namespace weir::tool::compare
