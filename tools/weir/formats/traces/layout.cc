#include "tools/weir/formats/traces/layout.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/traces/csv.h"
#include "tools/weir/formats/traces/pattern.h"
#include "tools/weir/formats/traces/times.h"

namespace weir::tool::traces {
namespace {

using Kind = OpenedRecords::Kind;

constexpr std::array<char, 4> kSeparators{',', ';', '\t', '|'};
constexpr std::string_view kPatternHint =
    R"(for other text, give --pattern, as in --pattern '^(?<time>\S+ \S+)')";

// One of the opening lines, split in one way.
struct Split {
  std::size_t index = 0;
  char separator = ',';
  std::vector<std::string> fields{};
};

Split split_line(const Lines& lines, std::size_t index, char separator) {
  const std::string_view line = lines.opening()[index];
  return {index, separator, fields_of(line.substr(line.starts_with('#') ? 1 : 0), separator)};
}

bool holds_time(const Split& line, const TraceFormat& format) {
  return std::ranges::any_of(
      line.fields, [&](const std::string& field) { return looks_like_time(field, format); });
}

// `first` is the header, or else the first row.
absl::StatusOr<OpenedRecords> open_table(Lines& lines, const TraceFormat& format, Split first,
                                         bool is_header) {
  if (!is_header) first.fields.assign(first.fields.size(), "");
  absl::StatusOr<TraceColumns> columns = choose_columns(std::move(first.fields), format);
  if (!columns.ok()) return io::with_context(lines.place(first.index + 1), columns.status());
  lines.start_at(first.index + (is_header ? 1 : 0));
  return OpenedRecords{
      table_records(lines, format, {first.separator, *std::move(columns), is_header}), Kind::kTable,
      first.separator};
}

// The first line with a time in the numbered column. A comma may be a decimal mark and a space
// part of a date, so those come last.
std::optional<Split> first_row(const Lines& lines, const TraceFormat& format, std::size_t column) {
  for (std::size_t index = 0; index < lines.opening().size(); ++index) {
    if (has_comment_mark(lines.opening()[index])) continue;
    std::optional<Split> unsplit;
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
      Split line = split_line(lines, index, separator);
      if (column >= line.fields.size() || !looks_like_time(line.fields[column], format)) continue;
      if (line.fields.size() > 1) return line;
      if (separator == ',' || separator == '\t') unsplit = std::move(line);
      if (separator == ',' && !column_number(format.columns[Role::kBytes])) break;
    }
    if (unsplit) return unsplit;
  }
  return std::nullopt;
}

absl::StatusOr<OpenedRecords> open_from_row(Lines& lines, const TraceFormat& format, Split row) {
  for (std::size_t index = row.index; index-- > 0;) {
    Split above = split_line(lines, index, row.separator);
    if (above.fields.empty()) continue;
    if (above.fields.size() < row.fields.size() || holds_time(above, format)) break;
    return open_table(lines, format, std::move(above), true);
  }
  return open_table(lines, format, std::move(row), false);
}

// A comment above an ordinary header may begin as a #Fields line does.
bool header_follows(const Lines& lines, const TraceFormat& format, std::size_t index) {
  while (++index < lines.opening().size() && has_comment_mark(lines.opening()[index])) {
  }
  return index < lines.opening().size() && std::ranges::any_of(kSeparators, [&](char mark) {
           const Split line = split_line(lines, index, mark);
           return may_name(line.fields, Role::kTime, format) &&
                  may_name(line.fields, Role::kBytes, format) && !holds_time(line, format);
         });
}

absl::StatusOr<OpenedRecords> open_pattern(Lines& lines, const TraceFormat& format, Kind kind) {
  WEIR_ASSIGN_OR_RETURN(
      auto records,
      pattern_records(lines, format, kind == Kind::kPattern ? format.pattern : kAccessLogPattern));
  return OpenedRecords{std::move(records), kind};
}

// `widest` is the first of the lines that split into the most fields.
absl::Status why_not_read(const Lines& lines, const TraceFormat& format, const Split& widest) {
  WEIR_RETURN_IF_ERROR(lines.status());
  if (widest.fields.empty()) return io::bad_input(lines.path(), ": the file is empty");
  const std::string place = lines.place(widest.index + 1);
  const std::string& given = format.columns[Role::kTime];
  const std::string_view flags =
      "give the columns by their numbers from 1, as in --time-column 1 --bytes-column 2; ";
  if (column_number(given)) {
    return io::bad_input(lines.path(), ": none of the first ", kOpeningLines,
                         " lines has a time in column ", given, "; ", flags,
                         "for an unusual time, give --time-format");
  }
  const auto is_prose = [](const std::string& field) { return std::ranges::count(field, ' ') > 3; };
  if (widest.fields.size() > 1 && !holds_time(widest, format) &&
      std::ranges::none_of(widest.fields, is_prose)) {
    return io::bad_input(place, ": ",
                         io::message_of(no_such_column(widest.fields, Role::kTime, format)), "; ",
                         kPatternHint);
  }
  return io::bad_input(place, ": no header names a column of times; for a table without one, ",
                       flags, kPatternHint);
}

// Weighs each of the opening lines as a header.
class HeaderSearch {
 public:
  explicit HeaderSearch(const TraceFormat& format) : format_(format) {}

  // True if the line names both a time and a size, which leaves no doubt.
  bool offer(Split line) {
    const bool has_size = may_name(line.fields, Role::kBytes, format_);
    const bool has_time = may_name(line.fields, Role::kTime, format_);
    const bool may_be_header = has_time || may_name(line.fields, Role::kDate, format_);
    // A value in a row is no name, even if the user gave it as one.
    const bool is_row =
        may_be_header && (has_size ? looks_like_time(format_.columns[Role::kTime], format_)
                                   : holds_time(line, format_));
    const std::tuple likeness{has_size, has_time, line.fields.size()};
    if (may_be_header && !is_row && (!best_ || likeness > likeness_)) {
      best_ = std::move(line);
      likeness_ = likeness;
      return has_size;
    }
    // Past a header's width, more fields only show a row that holds the separator.
    if (std::pair(has_size, std::min<std::size_t>(line.fields.size(), 3)) > widest_likeness_ ||
        (line.index == widest_.index && line.fields.size() > widest_.fields.size())) {
      widest_likeness_ = {has_size, std::min<std::size_t>(line.fields.size(), 3)};
      widest_ = std::move(line);
    }
    return false;
  }

  [[nodiscard]] const std::optional<Split>& best() const { return best_; }
  [[nodiscard]] const Split& widest() const { return widest_; }

 private:
  const TraceFormat& format_;
  std::optional<Split> best_;
  std::tuple<bool, bool, std::size_t> likeness_;
  Split widest_;
  std::pair<bool, std::size_t> widest_likeness_;
};

}  // namespace

absl::StatusOr<OpenedRecords> open_records(Lines& lines, const TraceFormat& format) {
  if (!format.pattern.empty()) return open_pattern(lines, format, Kind::kPattern);
  const std::optional<std::size_t> time_column = column_number(format.columns[Role::kTime]);
  std::optional<Split> row = time_column ? first_row(lines, format, *time_column) : std::nullopt;
  WEIR_ASSIGN_OR_RETURN(Pattern access_log, Pattern::compile(kAccessLogPattern));
  HeaderSearch headers(format);
  for (std::size_t index = 0; index < lines.opening().size(); ++index) {
    const std::string_view line = lines.opening()[index];
    if (io::trim(line).starts_with('{') && !headers.best()) {
      return OpenedRecords{json_records(lines, format), Kind::kJson};
    }
    if (index == 0 && (io::trim(line) == "[" || io::trim(line).starts_with("[{"))) {
      return io::bad_input(lines.place(1),
                           ": a JSON list is not read; put one record on each line,",
                           " as jq -c '.[]' does");
    }
    if (!row && !headers.best() && access_log.match(line).value_or(false)) {
      return open_pattern(lines, format, Kind::kAccessLog);
    }
    if (is_fields_line(line)) {
      if (header_follows(lines, format, index)) continue;
      lines.start_at(index);
      return OpenedRecords{table_records(lines, format, {}), Kind::kTable};
    }
    if (row && row->index == index) return open_from_row(lines, format, *std::move(row));
    if (time_column) {
      headers.offer(split_line(lines, index, ','));
      continue;
    }
    const auto settles = [&](char mark) { return headers.offer(split_line(lines, index, mark)); };
    if (std::ranges::any_of(kSeparators, settles)) break;
  }
  if (const std::optional<Split>& header = headers.best(); header && !time_column) {
    return open_table(lines, format, *header, true);
  }
  return why_not_read(lines, format, headers.widest());
}

}  // namespace weir::tool::traces
