#include "tools/weir/report/page/markdown.h"

#include <algorithm>
#include <span>

#include "tools/weir/cli/table.h"
#include "tools/weir/io/escape.h"
#include "tools/weir/io/strings.h"

namespace weir::tool::report {
namespace {

// Nothing for an empty text.
std::string block(std::string_view prefix, std::string_view text) {
  return text.empty() ? "" : io::cat(prefix, io::escape_markdown(io::trim(text)), "\n\n");
}

std::string listing_markdown(const Listing& listing) {
  std::vector<cli::Column> columns;
  columns.reserve(listing.columns.size());
  for (const Listing::Column& column : listing.columns) {
    columns.emplace_back(column.title, column.numeric ? cli::Align::kRight : cli::Align::kLeft);
  }
  cli::Table table(std::move(columns));
  const std::size_t listed = std::min(listing.rows.size(), kMostListedRows);
  for (const std::vector<std::string>& row : std::span(listing.rows).first(listed)) {
    table.add_row({row.begin(), row.end()});
  }
  const std::size_t unlisted = listing.rows.size() - listed;
  return io::cat(block("### ", listing.title), block("", listing.note), table.markdown(), '\n',
                 block("", unlisted == 0 ? "" : left_out(unlisted, "row")));
}

// Indented, since a fence could be closed from within.
std::string snippet_markdown(const Snippet& snippet) {
  std::string text = block("### ", snippet.title);
  for (const std::string_view line : io::split(io::trim(snippet.code), '\n')) {
    text += io::cat("    ", io::escape_terminal(line), '\n');
  }
  return text + '\n';
}

}  // namespace

std::string render_markdown(const Document& document) {
  std::string text = block("# ", document.title) + block("", document.subtitle) + "## Findings\n\n";
  for (const Section& section : document.sections) {
    if (section.findings.empty()) continue;
    text += block("### ", section.title);
    for (const Finding& finding : section.findings) {
      text += io::cat("- **", io::escape_markdown(finding.topic), ".** ",
                      io::escape_markdown(finding.text), '\n');
    }
    text += '\n';
  }
  for (const Section& section : document.sections) {
    text += block("## ", section.title) + block("", section.summary);
    for (const auto& content : section.blocks) {
      if (const auto* listing = std::get_if<Listing>(&content)) text += listing_markdown(*listing);
      if (const auto* snippet = std::get_if<Snippet>(&content)) text += snippet_markdown(*snippet);
    }
  }
  text.pop_back();
  return text;
}

}  // namespace weir::tool::report
