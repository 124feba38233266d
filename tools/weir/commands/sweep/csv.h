// Splits CSV records into fields, as RFC 4180 does but with any separator.
// White space around a field is dropped, and a quote inside an unquoted field is ordinary text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::sweep {

class CsvRecord {
 public:
  explicit CsvRecord(char separator) : separator_(separator) {}

  // Starts a new record, or continues one whose last field is still in quotes.
  void add_line(std::string_view line);

  [[nodiscard]] bool in_quotes() const { return in_quotes_; }
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] std::size_t length() const { return text_.size() + ends_.size(); }

  // Up to the last field that is not empty, so a blank row has none.
  [[nodiscard]] std::size_t field_count() const;

  // Empty past the last field.
  [[nodiscard]] std::string_view field(std::size_t index) const;

 private:
  char separator_;
  bool in_quotes_ = false;
  std::string text_;  // The fields, unquoted, end to end.
  std::vector<std::size_t> ends_;
};

}  // namespace weir::tool::sweep
