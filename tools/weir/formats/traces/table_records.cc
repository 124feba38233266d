#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/traces/csv.h"
#include "tools/weir/formats/traces/numbers.h"
#include "tools/weir/formats/traces/records.h"

namespace weir::tool::traces {
namespace {

constexpr std::string_view kFieldsMark = "#fields";

// Python's logging writes 12:00:00,500, and seldom in quotes.
bool could_be_milliseconds(std::string_view time, std::string_view next) {
  return time.size() >= 8 && time[time.size() - 3] == ':' && time[time.size() - 6] == ':' &&
         next.size() == 3 && is_whole_number(next);
}

class TableRecords : public Records {
 public:
  TableRecords(Lines& lines, const TraceFormat& format, TableLayout layout)
      : lines_(lines),
        format_(format),
        row_(layout.separator),
        has_header_(layout.has_header),
        has_fields_line_(!layout.columns),
        columns_(std::move(layout.columns).value_or(TraceColumns{})) {
    use_columns(columns_);
  }

  absl::StatusOr<bool> next(Record& record) override {
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (row_.in_quotes()) {
        record.length += 1 + line->size();
      } else {
        record.line = lines_.number();
        record.length = line->size();
        if (has_fields_line_ && is_fields_line(*line)) {
          WEIR_RETURN_IF_ERROR(io::with_context(lines_.place(record.line), take_fields(*line)));
          continue;
        }
        if (io::trim(*line).empty() || is_comment(*line)) continue;
      }
      split(*line);
      if (record.length > io::kDefaultMaxLineBytes) break;
      if (row_.in_quotes() || row_.field_count() == 0) continue;
      fill(record);
      if (record.cells[Role::kTime] != columns_.name_of(Role::kTime)) return true;
    }
    WEIR_RETURN_IF_ERROR(lines_.status());
    if (!row_.in_quotes() && record.length <= io::kDefaultMaxLineBytes) return false;
    return io::bad_input(lines_.place(record.line), ": a quote is not closed within 1 MiB");
  }

 private:
  // A server writes the line again when it restarts, perhaps with other fields.
  absl::Status take_fields(std::string_view line) {
    line = io::trim(line.substr(kFieldsMark.size()));
    if (line.starts_with(':')) line = io::trim(line.substr(1));
    const std::size_t mark = line.find_first_of("\t,;");
    row_ = CsvRecord(mark == std::string_view::npos ? ' ' : line[mark]);
    WEIR_ASSIGN_OR_RETURN(columns_, choose_columns(fields_of(line, row_.separator()), format_));
    use_columns(columns_);
    return absl::OkStatus();
  }

  void split(std::string_view line) {
    // CloudFront parts its names by spaces, and its values by tabs.
    const bool has_tab = line.find('\t') != std::string_view::npos;
    if (has_fields_line_ && row_.separator() == ' ' && has_tab) row_ = CsvRecord('\t');
    const bool is_log = row_.separator() == ' ' || (has_fields_line_ && row_.separator() == '\t');
    row_.add_line(line);
    // In such a log a row is one line, and an odd quote is only text.
    if (is_log && (row_.in_quotes() || row_.field_count() < columns_.names.size())) {
      row_.set_unquoted(line);
    }
  }

  void fill(Record& record) const {
    const std::size_t time = columns_.places[Role::kTime].value_or(0);
    const std::size_t bytes = columns_.places[Role::kBytes].value_or(0);
    const std::size_t named = columns_.names.size();
    const bool may_go_on = has_header_ && row_.separator() == ',' &&
                           could_be_milliseconds(row_.field(time), row_.field(time + 1));
    const bool goes_on = may_go_on && row_.field_count() == named + 1;
    record.may_be_shifted =
        may_go_on && !goes_on && bytes > time && is_whole_number(row_.field(bytes + 1));
    for (const Role role : kRoles) {
      const std::optional<std::size_t> at = columns_.places[role];
      record.cells[role] = at ? row_.field(*at + (goes_on && *at > time ? 1 : 0)) : "";
    }
    if (goes_on) record.cells[Role::kTime] += io::cat('.', row_.field(time + 1));
    record.units = columns_.units;
    record.has_size = columns_.places[Role::kBytes].has_value();
    record.is_total = !has_digit(record.cells[Role::kTime]) && is_labelled_total();
    record.fault = absl::OkStatus();
    if (!has_header_ || row_.field_count() <= named || goes_on) return;
    record.fault = io::bad_input("the row has ", row_.field_count(), " fields but the header has ",
                                 named, "; a value that holds the separator, such as a number with",
                                 " a decimal comma, must be in quotes");
  }

  [[nodiscard]] bool is_labelled_total() const {
    std::size_t first = 0;
    while (first < row_.field_count() && row_.field(first).empty()) ++first;
    const std::string label = io::to_lower(row_.field(first));
    return std::ranges::any_of(std::array{"total", "grand total", "subtotal", "sum", "gesamt"},
                               [&](const char* word) { return label.starts_with(word); });
  }

  // Where the first column is text, a row may begin with "#" too. Then it has a digit for a time.
  [[nodiscard]] bool is_comment(std::string_view line) const {
    if (!has_comment_mark(line)) return false;
    const auto is_first = [&](Role role) { return columns_.places[role] == 0U; };
    if (has_fields_line_ || is_first(Role::kTime) || is_first(Role::kDate) ||
        is_first(Role::kBytes)) {
      return true;
    }
    CsvRecord row(row_.separator());
    row.add_line(line);
    return !has_digit(row.field(columns_.places[Role::kTime].value_or(0)));
  }

  Lines& lines_;
  const TraceFormat& format_;
  CsvRecord row_;
  bool has_header_;
  bool has_fields_line_;
  TraceColumns columns_;
};

}  // namespace

bool is_fields_line(std::string_view line) {
  return line.size() > kFieldsMark.size() && line.front() == '#' &&
         io::to_lower(line.substr(0, kFieldsMark.size())) == kFieldsMark &&
         std::string_view(": \t").find(line[kFieldsMark.size()]) != std::string_view::npos;
}

std::unique_ptr<Records> table_records(Lines& lines, const TraceFormat& format,
                                       TableLayout layout) {
  return std::make_unique<TableRecords>(lines, format, std::move(layout));
}

}  // namespace weir::tool::traces
