// Splits CSV records into fields, as RFC 4180 does but with any separator.
// White space around a field is dropped, and a quote inside an unquoted field is ordinary text.
// Where the separator is a space, a run of them counts as one.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::traces {

class CsvRecord {
 public:
  explicit CsvRecord(char separator) : separator_(separator) {}

  // Starts a new record, or continues one whose last field is still in quotes.
  void add_line(std::string_view line);

  // Replaces the record with a line in which quotes are ordinary text.
  void set_unquoted(std::string_view line);

  [[nodiscard]] bool in_quotes() const { return in_quotes_; }
  [[nodiscard]] char separator() const { return separator_; }

  // Up to the last field that is not empty, so a blank row has none.
  [[nodiscard]] std::size_t field_count() const;

  // Empty past the last field.
  [[nodiscard]] std::string_view field(std::size_t index) const;

 private:
  void split(std::string_view line, bool has_quoting);

  char separator_;
  bool in_quotes_ = false;
  std::string text_;  // The fields, unquoted, end to end.
  std::vector<std::size_t> ends_;
};

// Of one line, up to the last that is not empty.
std::vector<std::string> fields_of(std::string_view line, char separator);

}  // namespace weir::tool::traces
