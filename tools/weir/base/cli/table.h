// A table for a terminal, Markdown or CSV. Cells hold raw text; each rendering escapes it.
//
//   Table table({"benchmark", {"change", Align::kRight}});
//   table.add_row({name, {io::format_change(change), Style::kBad}});
//   print(table.terminal());
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/weir/base/cli/console.h"

namespace weir::tool::cli {

enum class Align { kLeft, kRight };

// NOLINTBEGIN(google-explicit-constructor): most columns and cells are only text.
struct Column {
  Column(const char* heading, Align side = Align::kLeft) : title(heading), align(side) {}
  Column(std::string heading, Align side = Align::kLeft) : title(std::move(heading)), align(side) {}

  std::string title;
  Align align;
};

struct Cell {
  Cell(const char* content, Style look = Style::kPlain) : text(content), style(look) {}
  Cell(std::string_view content, Style look = Style::kPlain) : text(content), style(look) {}
  Cell(std::string content, Style look = Style::kPlain) : text(std::move(content)), style(look) {}

  std::string text;
  Style style;
};
// NOLINTEND(google-explicit-constructor)

class Table {
 public:
  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // A short row is filled with empty cells.
  void add_row(std::vector<Cell> cells);

  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<std::vector<Cell>>& rows() const { return rows_; }

  std::string terminal(bool color = use_color()) const;
  std::string markdown(std::size_t most_rows = SIZE_MAX) const;
  std::string csv() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace weir::tool::cli
