// A report as a plain value, which the HTML and Markdown writers render. All text is plain.
#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

struct Highlight {
  enum class Tone { kFact, kBetter, kWorse, kCaution };
  Tone tone = Tone::kFact;
  std::string topic{};  // a word or two that stands before the sentence
  std::string text{};
};

inline constexpr cli::Align kNumeric = cli::Align::kRight;

using io::Notation;

// A terminal's table stays blank where a value is not a number.
inline std::string figure_cell(double value, Unit unit, Notation notation, int digits = 3) {
  if (std::isnan(value) && notation == Notation::kTerminal) return "";
  return io::format(value, unit, notation, digits);
}

// A table, described once for the terminal and for the page. What makes one takes a Notation.
struct Listing {
  std::string title{};
  std::string note{};
  cli::Table table;
  bool folded = true;
};

struct Snippet {
  std::string title{};
  std::string code{};
};

struct Section {
  std::string id{};
  std::string title{};
  std::string summary{};
  // These three are shown at the top of the page, in this order.
  std::vector<Highlight> findings{};
  std::vector<Listing> answers{};
  std::vector<Highlight> further_findings{};
  std::vector<std::variant<Chart, Listing, Snippet>> blocks{};
  std::string opening_chart{};  // The id of the block that a page shows beside the findings.

  // Each leaves out a block that has nothing to show.
  void add(Chart chart) {
    if (!chart.panels.empty()) blocks.emplace_back(std::move(chart));
  }
  void add(Listing listing) {
    if (!listing.table.rows().empty()) blocks.emplace_back(std::move(listing));
  }
  void add(Snippet snippet) {
    if (!snippet.code.empty()) blocks.emplace_back(std::move(snippet));
  }
};

struct Document {
  std::string title{};
  std::string subtitle{};
  std::vector<Section> sections{};
};

// A page stays small enough to open, and says what it leaves out. CSV holds everything.
inline constexpr std::size_t kMostPanels = 240;
inline constexpr std::size_t kMostListedRows = 2000;

inline std::string left_out(std::size_t count, std::string_view thing) {
  return "Left out: " + io::counted(count, "further " + std::string(thing)) +
         ". Narrow the report with --filter, or write it as CSV, which holds everything.";
}

}  // namespace weir::tool::report
