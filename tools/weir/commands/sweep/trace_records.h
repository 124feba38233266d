// The records of a trace file, in CSV or JSON lines, as the cells of the chosen columns.
// Titles, comments, blank rows and repeated headers are passed over. Errors read "path:line:
// cause".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include "tools/weir/base/io/text.h"
#include "tools/weir/commands/sweep/csv.h"
#include "tools/weir/commands/sweep/trace_columns.h"

namespace weir::tool::sweep {

class TraceRecords {
 public:
  // Reads as far as the header, or in JSON lines the first record, whose members are the columns.
  static absl::StatusOr<TraceRecords> open(const std::string& path, const TraceFormat& format);

  // Moves to the next record; false at the end.
  absl::StatusOr<bool> next();

  [[nodiscard]] const ByRole<std::string>& cells() const { return cells_; }
  // Whether the record's first word is one such as "Total".
  [[nodiscard]] bool is_labelled_total() const;
  // Whether the time could as well go on past a comma, with the later columns one further along.
  [[nodiscard]] bool may_be_shifted() const { return may_be_shifted_; }

  [[nodiscard]] const TraceColumns& columns() const { return columns_; }
  [[nodiscard]] char separator() const { return record_.separator(); }
  [[nodiscard]] std::string place() const;  // "path:line", of the record.

 private:
  TraceRecords(std::string path, io::LineReader lines);

  absl::Status find_header(const TraceFormat& format);
  absl::Status begin_json(std::string_view line, const TraceFormat& format);
  absl::Status take_json(std::string_view line);
  absl::Status take_csv();
  [[nodiscard]] bool is_comment(std::string_view line) const;

  std::string path_;
  io::LineReader lines_;
  std::uint64_t line_ = 0;
  TraceColumns columns_;
  CsvRecord record_{','};
  bool json_ = false;
  bool holds_first_ = false;
  bool may_be_shifted_ = false;
  ByRole<std::string> cells_;
};

}  // namespace weir::tool::sweep
