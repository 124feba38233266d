#include "tools/weir/commands/sweep/trace_file.h"

#include <algorithm>
#include <utility>

#include "bench/workload/workload.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/commands/sweep/csv.h"
#include "tools/weir/commands/sweep/trace_cells.h"

namespace weir::tool::sweep {
namespace {

constexpr std::uint64_t kHeaderWithinLines = 100;

struct TraceHeader {
  char separator = ',';
  std::size_t columns = 0;
  std::optional<std::size_t> time{}, bytes{}, key{};
  std::string repeated{};
};

TraceHeader as_header(std::string_view line, char separator) {
  CsvRecord record(separator);
  record.add_line(line.substr(line.starts_with('#') ? 1 : 0));
  TraceHeader header{.separator = separator, .columns = record.field_count()};
  for (std::size_t column = 0; column < header.columns; ++column) {
    const std::string name = io::to_lower(record.field(column));
    for (const auto& [known, place] :
         {std::pair{"time", &header.time}, {"bytes", &header.bytes}, {"key", &header.key}}) {
      if (name != known) continue;
      if (*place) header.repeated = name;
      *place = column;
    }
  }
  return header;
}

absl::StatusOr<TraceHeader> find_header(io::LineReader& lines, const std::string& path) {
  std::string near_miss;
  bool any_text = false;
  for (auto line = lines.next(); line && lines.line_number() <= kHeaderWithinLines;
       line = lines.next()) {
    any_text = any_text || !io::trim(*line).empty();
    const std::string place = io::cat(path, ':', lines.line_number(), ": ");
    for (const char separator : {',', ';', '\t', '|'}) {
      TraceHeader header = as_header(*line, separator);
      if (header.time && header.bytes) {
        if (header.repeated.empty()) return header;
        return io::bad_input(place, "two columns are named \"", header.repeated, '"');
      }
      if ((header.time || header.bytes) && near_miss.empty()) {
        near_miss = io::cat(place, "the header ", io::quote(*line), " has no column \"",
                            header.time ? "bytes" : "time", '"');
      }
    }
  }
  WEIR_RETURN_IF_ERROR(lines.status());
  if (!any_text) return io::bad_input(path, ": the file is empty");
  if (!near_miss.empty()) return io::bad_input(near_miss);
  return io::bad_input(path, ": no header names the columns \"time\" and \"bytes\" from line 1 to ",
                       std::min(lines.line_number(), kHeaderWithinLines));
}

class RowReader {
 public:
  explicit RowReader(TraceHeader header) : header_(std::move(header)), cells_(header_.separator) {}

  absl::StatusOr<bench::TraceRow> read(const CsvRecord& record) {
    if (record.field_count() > header_.columns) {
      return io::bad_input("the row has ", record.field_count(), " fields but the header has ",
                           header_.columns, "; a value that holds the separator, such as a number",
                           " with a decimal comma, must be in quotes");
    }
    const absl::StatusOr<Duration> time = time_of(record.field(header_.time.value_or(0)));
    if (!time.ok()) return io::with_context("time", time.status());
    const auto bytes = cells_.bytes(record.field(header_.bytes.value_or(0)));
    if (!bytes.ok()) return io::with_context("bytes", bytes.status());
    const std::string_view key = header_.key ? record.field(*header_.key) : "";
    if (key.size() > bench::kLongestKey) {
      return io::bad_input("key: longer than the limit of ", bench::kLongestKey, " bytes");
    }
    return bench::TraceRow{*time, *bytes, key};
  }

 private:
  absl::StatusOr<Duration> time_of(std::string_view cell) {
    WEIR_ASSIGN_OR_RETURN(const absl::Duration time, cells_.time(cell));
    if (!first_) first_ = time;
    const Duration elapsed = absl::ToChronoNanoseconds(time - *first_);
    if (elapsed < latest_) {
      return io::bad_input(io::quote(cell),
                           " is earlier than the row before; sort the rows by time");
    }
    if (elapsed >= bench::kLongestRun) {
      return io::bad_input(io::quote(cell), " is more than 100 years after the first row");
    }
    return latest_ = elapsed;
  }

  TraceHeader header_;
  TraceCells cells_;
  std::optional<absl::Duration> first_;
  Duration latest_{};
};

absl::Status copy_rows(io::LineReader& lines, const TraceHeader& header, const std::string& path,
                       std::optional<std::uint64_t> most_rows, bench::Trace& trace) {
  CsvRecord record(header.separator);
  RowReader rows(header);
  std::uint64_t first_line = 0;
  while (trace.rows() != most_rows && record.length() <= io::kDefaultMaxLineBytes + 1) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) break;
    if (!record.in_quotes()) first_line = lines.line_number();
    record.add_line(*line);
    if (record.in_quotes() || record.field_count() == 0) continue;
    const absl::StatusOr<bench::TraceRow> row = rows.read(record);
    if (!row.ok()) return io::with_context(io::cat(path, ':', first_line), row.status());
    WEIR_RETURN_IF_ERROR(trace.append(*row));
  }
  WEIR_RETURN_IF_ERROR(lines.status());
  if (record.in_quotes() || record.length() > io::kDefaultMaxLineBytes + 1) {
    return io::bad_input(path, ':', first_line, ": a quote is not closed within 1 MiB");
  }
  return trace.finish();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const bench::Trace>> read_trace(
    const std::string& path, const std::string& folder, std::optional<std::uint64_t> most_rows) {
  WEIR_ASSIGN_OR_RETURN(io::LineReader lines, io::LineReader::open(path));
  WEIR_ASSIGN_OR_RETURN(const TraceHeader header, find_header(lines, path));
  const std::uint64_t header_line = lines.line_number();
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<bench::Trace> trace, bench::Trace::create(folder));
  WEIR_RETURN_IF_ERROR(copy_rows(lines, header, path, most_rows, *trace));
  if (trace->rows() == 0)
    return io::bad_input(path, ':', header_line, ": no rows follow the header");
  return std::shared_ptr<const bench::Trace>(std::move(trace));
}

}  // namespace weir::tool::sweep
