#include "tools/weir/report/page/markdown.h"

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"

namespace weir::tool::report {
namespace {

// Nothing for an empty text.
std::string block(std::string_view prefix, std::string_view text) {
  return text.empty() ? "" : io::cat(prefix, io::escape_markdown(io::trim(text)), "\n\n");
}

std::string listing_markdown(const Listing& listing) {
  const std::size_t rows = listing.table.rows().size();
  return io::cat(block("### ", listing.title), block("", listing.note),
                 listing.table.markdown(kMostListedRows), '\n',
                 block("", rows <= kMostListedRows ? "" : left_out(rows - kMostListedRows, "row")));
}

// Indented, since a fence could be closed from within.
std::string snippet_markdown(const Snippet& snippet) {
  std::string text = block("### ", snippet.title);
  for (const std::string_view line : io::split(io::trim(snippet.code), '\n')) {
    text += io::cat("    ", io::escape_terminal(line), '\n');
  }
  return text + '\n';
}

std::string findings_markdown(const std::vector<Highlight>& findings) {
  std::string text;
  for (const Highlight& finding : findings) {
    text += io::cat("- **", io::escape_markdown(finding.topic), ".** ",
                    io::escape_markdown(finding.text), '\n');
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

std::string render_markdown(const Document& document) {
  std::string text = block("# ", document.title) + block("", document.subtitle) + "## Findings\n\n";
  for (const Section& section : document.sections) {
    if (section.findings.empty()) continue;
    text += block("### ", section.title);
    text += findings_markdown(section.findings);
    for (const Listing& answer : section.answers) text += listing_markdown(answer);
    text += findings_markdown(section.further_findings);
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
