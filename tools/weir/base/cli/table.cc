#include "tools/weir/base/cli/table.h"

#include <algorithm>

#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"

namespace weir::tool::cli {
namespace {

using Row = std::vector<Cell>;

// A longer cell overflows, so that one long name cannot pad every other row.
constexpr std::size_t kWidestColumn = 100;

Row heading_row(const std::vector<Column>& columns) {
  Row row;
  for (const Column& column : columns) row.emplace_back(column.title, Style::kBold);
  return row;
}

void widen_to_fit(const Row& row, std::vector<std::size_t>& widths) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::size_t width = io::display_width(io::escape_terminal(row[i].text));
    if (width <= kWidestColumn) widths[i] = std::max(widths[i], width);
  }
}

std::string terminal_line(const Row& row, const std::vector<Column>& columns,
                          const std::vector<std::size_t>& widths, bool color) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string text = io::escape_terminal(row[i].text);
    const std::size_t padding = widths[i] - std::min(widths[i], io::display_width(text));
    const bool right = columns[i].align == Align::kRight;
    line.append(right ? padding : 0, ' ').append(styled(text, row[i].style, color));
    line.append(2 + (right ? 0 : padding), ' ');
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

std::string escaped_cells(const Row& row, std::string (*escape)(std::string_view),
                          std::string_view separator) {
  std::vector<std::string> cells;
  for (const Cell& cell : row) cells.push_back(escape(cell.text));
  return io::join(cells, separator);
}

std::string markdown_line(const Row& row) {
  return io::cat("| ", escaped_cells(row, io::escape_markdown, " | "), " |\n");
}

}  // namespace

void Table::add_row(std::vector<Cell> cells) {
  cells.resize(columns_.size(), "");
  rows_.push_back(std::move(cells));
}

std::string Table::terminal(bool color) const {
  const Row headings = heading_row(columns_);
  std::vector<std::size_t> widths(columns_.size());
  widen_to_fit(headings, widths);
  for (const Row& row : rows_) widen_to_fit(row, widths);
  Row rule;
  for (const std::size_t width : widths) rule.emplace_back(std::string(width, '-'), Style::kDim);

  std::string text = terminal_line(headings, columns_, widths, color);
  text += terminal_line(rule, columns_, widths, color);
  for (const Row& row : rows_) text += terminal_line(row, columns_, widths, color);
  return text;
}

std::string Table::markdown(std::size_t most_rows) const {
  std::string text = markdown_line(heading_row(columns_)) + "|";
  for (const Column& column : columns_)
    text += column.align == Align::kRight ? " ---: |" : " --- |";
  text += '\n';
  for (std::size_t i = 0; i < std::min(rows_.size(), most_rows); ++i)
    text += markdown_line(rows_[i]);
  return text;
}

std::string Table::csv() const {
  std::string text = escaped_cells(heading_row(columns_), io::escape_csv, ",") + '\n';
  for (const Row& row : rows_) text += escaped_cells(row, io::escape_csv, ",") + '\n';
  return text;
}

}  // namespace weir::tool::cli
