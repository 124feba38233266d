#include "tools/weir/formats/traces/csv.h"

#include "tools/weir/base/io/strings.h"

namespace weir::tool::traces {

void CsvRecord::add_line(std::string_view line) { split(line, true); }

void CsvRecord::set_unquoted(std::string_view line) {
  in_quotes_ = false;
  split(line, false);
}

void CsvRecord::split(std::string_view line, bool has_quoting) {
  bool field_begun = in_quotes_;
  if (in_quotes_) {
    text_ += '\n';
  } else {
    text_.clear();
    ends_.clear();
  }
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (in_quotes_ && letter == '"') {
      in_quotes_ = i + 1 < line.size() && line[i + 1] == '"';
      if (in_quotes_) text_ += line[++i];
    } else if (!in_quotes_ && letter == separator_) {
      if (field_begun || separator_ != ' ') ends_.push_back(text_.size());
      field_begun = false;
    } else if (has_quoting && !field_begun && letter == '"') {
      in_quotes_ = field_begun = true;
    } else {
      text_ += letter;
      field_begun = field_begun || (letter != ' ' && letter != '\t');
    }
  }
  if (!in_quotes_) ends_.push_back(text_.size());
}

std::size_t CsvRecord::field_count() const {
  std::size_t count = ends_.size();
  while (count > 0 && field(count - 1).empty()) --count;
  return count;
}

std::string_view CsvRecord::field(std::size_t index) const {
  if (index >= ends_.size()) return {};
  const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
  return io::trim(std::string_view(text_).substr(begin, ends_[index] - begin));
}

std::vector<std::string> fields_of(std::string_view line, char separator) {
  CsvRecord record(separator);
  record.add_line(line);
  std::vector<std::string> fields(record.field_count());
  for (std::size_t place = 0; place < fields.size(); ++place) fields[place] = record.field(place);
  return fields;
}

}  // namespace weir::tool::traces
