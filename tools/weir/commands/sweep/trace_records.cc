#include "tools/weir/commands/sweep/trace_records.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::sweep {
namespace {

constexpr std::uint64_t kHeaderWithinLines = 100;

bool has_comment_mark(std::string_view line) {
  line = io::trim(line);
  return line.starts_with('#') || line.starts_with("//");
}

bool is_whole_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Python's logging writes 12:00:00,500, and seldom in quotes.
bool could_be_milliseconds(std::string_view time, std::string_view next) {
  return time.size() >= 8 && time[time.size() - 3] == ':' && time[time.size() - 6] == ':' &&
         next.size() == 3 && is_whole_number(next);
}

std::vector<std::string> names_in(std::string_view line, char separator) {
  CsvRecord record(separator);
  record.add_line(line.substr(line.starts_with('#') ? 1 : 0));
  std::vector<std::string> names(record.field_count());
  for (std::size_t place = 0; place < names.size(); ++place) names[place] = record.field(place);
  return names;
}

// A nested member is named by its path, as in "http.size".
void add_member_names(const io::Json& object, const std::string& prefix,
                      std::vector<std::string>& names) {
  for (const auto& [key, value] : object.members()) {
    if (value.is_object() && prefix.size() < 200)
      add_member_names(value, prefix + key + '.', names);
    if (!value.is_object() && !value.is_array()) names.push_back(prefix + key);
  }
}

const io::Json* member_at(const io::Json& object, std::string_view path) {
  if (const io::Json* member = object.find(path)) return member;
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos;
       dot = path.find('.', dot + 1)) {
    if (const io::Json* inner = object.find(path.substr(0, dot))) {
      return member_at(*inner, path.substr(dot + 1));
    }
  }
  return nullptr;
}

}  // namespace

TraceRecords::TraceRecords(std::string path, io::LineReader lines)
    : path_(std::move(path)), lines_(std::move(lines)) {}

absl::StatusOr<TraceRecords> TraceRecords::open(const std::string& path,
                                                const TraceFormat& format) {
  WEIR_ASSIGN_OR_RETURN(io::LineReader lines, io::LineReader::open(path));
  TraceRecords records(path, std::move(lines));
  WEIR_RETURN_IF_ERROR(records.find_header(format));
  return records;
}

std::string TraceRecords::place() const { return io::cat(path_, ':', line_); }

absl::Status TraceRecords::find_header(const TraceFormat& format) {
  // Failing a header, the error is about the line that is most like one.
  std::pair<int, std::size_t> best_likeness{0, 0};
  absl::Status error = io::bad_input(path_, ": the file is empty");
  for (auto line = lines_.next(); line && lines_.line_number() <= kHeaderWithinLines;
       line = lines_.next()) {
    line_ = lines_.line_number();
    if (io::trim(*line).starts_with('{')) return begin_json(*line, format);
    for (const char separator : {',', ';', '\t', '|'}) {
      std::vector<std::string> names = names_in(*line, separator);
      const std::pair likeness{header_likeness(names, format), names.size()};
      if (likeness.first < 2 && likeness <= best_likeness) continue;
      best_likeness = likeness;
      auto columns = choose_columns(std::move(names), format);
      error = io::with_context(place(), columns.status());
      if (!columns.ok() && likeness.first == 2) return error;
      if (!columns.ok()) continue;
      columns_ = *std::move(columns);
      record_ = CsvRecord(separator);
      return absl::OkStatus();
    }
  }
  WEIR_RETURN_IF_ERROR(lines_.status());
  return error;
}

absl::Status TraceRecords::begin_json(std::string_view line, const TraceFormat& format) {
  json_ = holds_first_ = true;
  const absl::StatusOr<io::Json> first = io::parse_json(line, "not one JSON object on a line");
  if (!first.ok()) return io::with_context(place(), first.status());
  std::vector<std::string> names;
  add_member_names(*first, "", names);
  // Only some records may have a key, say, so the first need not have all that the user names.
  for (const Role role : {Role::kKey, Role::kPriority, Role::kTenant}) {
    const std::string& given = format.columns[role];
    const auto is_given = [&](const std::string& name) {
      return io::to_lower(name) == io::to_lower(given);
    };
    if (!given.empty() && given != "none" && std::none_of(names.begin(), names.end(), is_given)) {
      names.push_back(given);
    }
  }
  auto columns = choose_columns(std::move(names), format);
  if (!columns.ok()) return io::with_context(place(), columns.status());
  columns_ = *std::move(columns);
  return take_json(line);
}

absl::Status TraceRecords::take_json(std::string_view line) {
  WEIR_ASSIGN_OR_RETURN(const io::Json object,
                        io::parse_json(line, "not one JSON object on a line"));
  for (std::size_t index = 0; index < kRoleCount; ++index) {
    const auto role = static_cast<Role>(index);
    const io::Json* value =
        columns_.places[role] ? member_at(object, columns_.name_of(role)) : nullptr;
    if (value == nullptr || value->is_null()) {
      cells_[role].clear();
    } else if (const auto text = value->as_string()) {
      cells_[role] = io::trim(*text);
    } else {
      cells_[role] = io::write_json(*value, io::JsonLayout::kOneLine);
    }
  }
  return absl::OkStatus();
}

absl::Status TraceRecords::take_csv() {
  const std::size_t time = columns_.places[Role::kTime].value_or(0);
  const std::size_t bytes = columns_.places[Role::kBytes].value_or(0);
  const bool may_go_on =
      separator() == ',' && could_be_milliseconds(record_.field(time), record_.field(time + 1));
  const bool goes_on = may_go_on && record_.field_count() == columns_.names.size() + 1;
  if (record_.field_count() > columns_.names.size() && !goes_on) {
    return io::bad_input("the row has ", record_.field_count(), " fields but the header has ",
                         columns_.names.size(), "; a value that holds the separator, such as a",
                         " number with a decimal comma, must be in quotes");
  }
  may_be_shifted_ =
      may_go_on && !goes_on && bytes > time && is_whole_number(record_.field(bytes + 1));
  for (std::size_t role = 0; role < kRoleCount; ++role) {
    if (const std::optional<std::size_t> at = columns_.places.values[role]) {
      cells_.values[role] = record_.field(*at + (goes_on && *at > time ? 1 : 0));
    }
  }
  if (goes_on) cells_[Role::kTime] += io::cat('.', record_.field(time + 1));
  return absl::OkStatus();
}

// Where the first column is text, a row may begin with "#" too. Then it has a number for a size.
bool TraceRecords::is_comment(std::string_view line) const {
  if (!has_comment_mark(line)) return false;
  const auto is_first = [&](Role role) { return columns_.places[role] == 0U; };
  if (json_ || is_first(Role::kTime) || is_first(Role::kDate) || is_first(Role::kBytes))
    return true;
  CsvRecord record(separator());
  record.add_line(line);
  return !is_whole_number(record.field(columns_.places[Role::kBytes].value_or(0)).substr(0, 1));
}

absl::StatusOr<bool> TraceRecords::next() {
  if (std::exchange(holds_first_, false)) return true;
  while (record_.length() <= io::kDefaultMaxLineBytes + 1) {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) break;
    if (!record_.in_quotes()) {
      line_ = lines_.line_number();
      if (io::trim(*line).empty() || is_comment(*line)) continue;
    }
    if (!json_) record_.add_line(*line);
    if (!json_ && (record_.in_quotes() || record_.field_count() == 0)) continue;
    if (const absl::Status status = json_ ? take_json(*line) : take_csv(); !status.ok()) {
      return io::with_context(place(), status);
    }
    if (cells_[Role::kBytes] != columns_.name_of(Role::kBytes)) return true;
  }
  WEIR_RETURN_IF_ERROR(lines_.status());
  if (record_.in_quotes() || record_.length() > io::kDefaultMaxLineBytes + 1) {
    return io::bad_input(place(), ": a quote is not closed within 1 MiB");
  }
  return false;
}

bool TraceRecords::is_labelled_total() const {
  std::size_t first = 0;
  while (first < record_.field_count() && record_.field(first).empty()) ++first;
  const std::string label = io::to_lower(record_.field(first));
  return std::ranges::any_of(std::array{"total", "grand total", "subtotal", "sum", "gesamt"},
                             [&](const char* word) { return label.starts_with(word); });
}

}  // namespace weir::tool::sweep
