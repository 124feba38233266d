#include "tools/weir/report/page/html.h"

#include <algorithm>
#include <span>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/report/page/canvas.h"
#include "tools/weir/report/page/page_style.h"
#include "tools/weir/report/page/svg.h"

namespace weir::tool::report {
namespace {

// A second line of defence behind escaping: the page may run nothing and fetch nothing.
constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

// Nothing for an empty text.
std::string tagged(std::string_view tag, std::string_view text, std::string_view style = {}) {
  if (text.empty()) return {};
  return io::cat('<', tag, style.empty() ? "" : io::cat(" class=\"", style, '"'), '>',
                 io::escape_xml(text), "</", tag, '>');
}

std::string link_to(std::string_view id, std::string_view text) {
  return io::cat("<a href=\"#", io::escape_xml(id), "\">", io::escape_xml(text), "</a>");
}

std::string fold_html(std::string_view name, std::string_view size, std::string_view content) {
  return io::cat("<details><summary>", io::escape_xml(name), ' ', tagged("span", size, "soft"),
                 "</summary>", content, "</details>\n");
}

std::string_view tone_style(Highlight::Tone tone) {
  switch (tone) {
    case Highlight::Tone::kBetter:
      return "better";
    case Highlight::Tone::kWorse:
      return "worse";
    case Highlight::Tone::kCaution:
      return "caution";
    case Highlight::Tone::kFact:
      break;
  }
  return "fact";
}

std::string contents_html(const Document& document) {
  std::string html = "<nav aria-label=\"Contents\">";
  for (const Section& section : document.sections) {
    html += io::cat("<p><b>", link_to(section.id, section.title), "</b>");
    for (const auto& block : section.blocks) {
      if (const auto* chart = std::get_if<Chart>(&block)) html += link_to(chart->id, chart->title);
    }
    html += "</p>\n";
  }
  return html + "</nav>";
}

// With fewer than three panels to a row, each is drawn twice, and the CSS picks by screen width.
std::string panels_html(std::span<const Panel> panels, std::size_t columns) {
  const std::string_view layout = columns == 1 ? " one" : columns == 2 ? " two" : "";
  std::string html = io::cat("<div class=\"panels", layout, "\">\n");
  for (const Panel& panel : panels) {
    html += panel_element(panel, kNarrowPanel, "narrow");
    if (columns < 3) html += panel_element(panel, columns == 1 ? kWidePanel : kHalfPanel, "wide");
    html += '\n';
  }
  return html + "</div>\n";
}

std::string legend_html(const std::vector<LegendEntry>& legend) {
  if (legend.empty()) return {};
  std::string html = "<ul class=\"legend\">";
  for (const LegendEntry& entry : legend) {
    html += io::cat("<li>", swatch_element(entry), io::escape_xml(entry.label), "</li>");
  }
  return html + "</ul>\n";
}

std::string folds_html(std::span<const Panel> panels, std::size_t columns) {
  std::string html;
  while (!panels.empty()) {
    const std::string& name = panels.front().fold;
    std::size_t size = 1;
    while (size < panels.size() && panels[size].fold == name) ++size;
    html += fold_html(name.empty() ? "More" : name, io::counted(size, "panel"),
                      panels_html(panels.first(size), columns));
    panels = panels.subspan(size);
  }
  return html.empty() ? html : io::cat("<div class=\"folds\">", html, "</div>");
}

std::string block_html(const Chart& chart) {
  const auto drawn = std::span(chart.panels).first(std::min(chart.panels.size(), kMostPanels));
  const std::size_t leading = std::min(chart.leading, drawn.size());
  const std::size_t columns = std::min(chart.columns, drawn.size());
  std::string html = io::cat(
      "<figure id=\"", io::escape_xml(chart.id), "\"><figcaption>", tagged("h3", chart.title),
      tagged("p", chart.caption, "note"), "</figcaption>\n", legend_html(chart.legend),
      panels_html(drawn.first(leading), columns), folds_html(drawn.subspan(leading), columns));
  if (drawn.size() < chart.panels.size()) {
    html += tagged("p", left_out(chart.panels.size() - drawn.size(), "panel"), "note");
  }
  return html + "</figure>\n";
}

std::string_view cell_style(const cli::Column& column, std::string_view text) {
  if (column.align == kNumeric) return "n";
  return text.size() > 32 ? "long" : "word";
}

std::string table_html(const Listing& listing) {
  std::string html = io::cat(tagged("p", listing.note, "note"),
                             R"(<div class="scroll" tabindex="0"><table><thead><tr>)");
  for (const cli::Column& column : listing.table.columns()) {
    html += io::cat("<th", column.align == kNumeric ? " class=\"n\">" : ">",
                    io::escape_xml(column.title), "</th>");
  }
  html += "</tr></thead><tbody>\n";
  const std::size_t listed = std::min(listing.table.rows().size(), kMostListedRows);
  for (const std::vector<cli::Cell>& row : std::span(listing.table.rows()).first(listed)) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      html += io::cat("<td class=\"", cell_style(listing.table.columns().at(i), row[i].text), "\">",
                      io::escape_xml(row[i].text), "</td>");
    }
    html += "</tr>\n";
  }
  html += "</tbody></table></div>";
  if (listed == listing.table.rows().size()) return html;
  return html + tagged("p", left_out(listing.table.rows().size() - listed, "row"), "note");
}

std::string block_html(const Listing& listing) {
  if (!listing.folded) {
    return io::cat("<div class=\"listing\">", tagged("h3", listing.title), table_html(listing),
                   "</div>\n");
  }
  return fold_html(listing.title, io::counted(listing.table.rows().size(), "row"),
                   table_html(listing));
}

std::string block_html(const Snippet& snippet) {
  return io::cat("<div class=\"snippet\">", tagged("h3", snippet.title),
                 tagged("pre", snippet.code), "</div>\n");
}

std::string highlights_html(const std::vector<Highlight>& findings) {
  if (findings.empty()) return {};
  std::string html = "<ul class=\"findings\">\n";
  for (const Highlight& finding : findings) {
    html += io::cat("<li class=\"", tone_style(finding.tone), "\">", tagged("b", finding.topic),
                    tagged("span", finding.text), "</li>\n");
  }
  return html + "</ul>\n";
}

const Chart* opening_chart(const Section& section) {
  for (const auto& block : section.blocks) {
    const auto* const chart = std::get_if<Chart>(&block);
    if (chart != nullptr && chart->id == section.opening_chart) return chart;
  }
  return nullptr;
}

std::string findings_html(const Document& document) {
  const auto has_findings = [](const Section& section) { return !section.findings.empty(); };
  const bool several =
      std::count_if(document.sections.begin(), document.sections.end(), has_findings) > 1;
  std::string html = "<section id=\"findings\"><h2>Findings</h2>\n";
  for (const Section& section : document.sections) {
    if (!has_findings(section)) continue;
    if (several) html += tagged("h3", section.title);
    std::string rest;
    for (const Listing& answer : section.answers) rest += block_html(answer);
    rest += highlights_html(section.further_findings);
    const std::string first = highlights_html(section.findings);
    const Chart* const chart = opening_chart(section);
    html += chart == nullptr ? first + rest
            : section.answers.empty()
                ? first + block_html(*chart) + rest
                : io::cat("<div class=\"opening\">", first, block_html(*chart), "<div>", rest,
                          "</div></div>\n");
  }
  return html;
}

std::string section_html(const Section& section) {
  std::string html = io::cat("<section id=\"", io::escape_xml(section.id), "\">",
                             tagged("h2", section.title), tagged("p", section.summary, "soft"));
  const Chart* const opening = opening_chart(section);
  for (const auto& block : section.blocks) {
    if (opening != nullptr && std::get_if<Chart>(&block) == opening) continue;
    html += std::visit([](const auto& content) { return block_html(content); }, block);
  }
  return html + "</section>\n";
}

}  // namespace

std::string render_html(const Document& document) {
  std::string html = io::cat(kHead, tagged("title", document.title + " – weir"), "\n<style>",
                             kPageStyle, chart_style(), "</style>\n</head>\n<body>\n<header>",
                             tagged("p", "weir report", "brand"), tagged("h1", document.title),
                             tagged("p", document.subtitle, "soft"), "</header>\n<main>\n",
                             findings_html(document), contents_html(document), "</section>\n");
  for (const Section& section : document.sections) html += section_html(section);
  return html + "</main>\n</body>\n</html>\n";
}

}  // namespace weir::tool::report
