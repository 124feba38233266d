// The records of a trace file, as the cells of the chosen columns. Each kind of file has a reader.
// Comments, blank rows and headers are passed over. Errors read "path:line: cause".
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include <absl/status/statusor.h>
#include "tools/weir/formats/traces/columns.h"
#include "tools/weir/formats/traces/lines.h"

namespace weir::tool::traces {

struct Record {
  std::uint64_t line = 0;
  std::uint64_t length = 0;  // Of its text, without the last line's end.
  ByRole<std::string> cells{};
  Units units{};
  bool has_size = false;
  bool is_total = false;  // By its label. Such rows may be many.
  // Whether the time could as well go on past a comma, with the later columns one further along.
  bool may_be_shifted = false;
  absl::Status fault{};  // Why it has no time; or if it has one, why it still cannot be read.
};

class Records {
 public:
  virtual ~Records() = default;

  // Overwrites `record` with the next one; false at the end.
  virtual absl::StatusOr<bool> next(Record& record) = 0;

  // After the last record: an error if no record had a column of times.
  [[nodiscard]] virtual absl::Status check_has_times() const { return absl::OkStatus(); }

  // The columns that have served in each role so far.
  [[nodiscard]] const ByRole<std::set<std::string>>& columns() const { return columns_; }

 protected:
  void use_column(Role role, const std::string& name) { columns_[role].insert(name); }
  void use_columns(const TraceColumns& columns) {
    for (const Role role : kRoles) {
      if (columns.places[role]) use_column(role, columns.name_of(role));
    }
  }

 private:
  ByRole<std::set<std::string>> columns_;
};

struct TableLayout {
  char separator = ',';
  std::optional<TraceColumns> columns{};  // Unset where the first line is one of #Fields.
  bool has_header = true;
};

// Whether it begins with "#Fields", as the header of a W3C or Zeek log does.
bool is_fields_line(std::string_view line);

// The arguments by reference must outlive the result.
std::unique_ptr<Records> table_records(Lines& lines, const TraceFormat& format, TableLayout layout);
std::unique_ptr<Records> json_records(Lines& lines, const TraceFormat& format);
absl::StatusOr<std::unique_ptr<Records>> pattern_records(Lines& lines, const TraceFormat& format,
                                                         std::string_view expression);

}  // namespace weir::tool::traces
