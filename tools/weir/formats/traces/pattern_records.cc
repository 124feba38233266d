#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/traces/pattern.h"
#include "tools/weir/formats/traces/records.h"

namespace weir::tool::traces {
namespace {

class PatternRecords : public Records {
 public:
  PatternRecords(Lines& lines, Pattern pattern, TraceColumns columns)
      : lines_(lines), pattern_(std::move(pattern)), columns_(std::move(columns)) {
    use_columns(columns_);
  }

  absl::StatusOr<bool> next(Record& record) override {
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (io::trim(*line).empty()) continue;
      record = {.line = lines_.number(), .length = line->size(), .units = columns_.units};
      const absl::StatusOr<bool> matches = pattern_.match(*line);
      if (!matches.ok()) return io::with_context(lines_.place(record.line), matches.status());
      if (!*matches) {
        if (has_comment_mark(*line)) continue;
        record.fault = io::bad_input("the line does not match the pattern; --pattern sets another");
        return true;
      }
      for (const Role role : kRoles) {
        const std::optional<std::size_t> at = columns_.places[role];
        if (at) record.cells[role] = io::trim(pattern_.group(*at));
      }
      record.has_size = !record.cells[Role::kBytes].empty();
      return true;
    }
    WEIR_RETURN_IF_ERROR(lines_.status());
    return false;
  }

 private:
  Lines& lines_;
  Pattern pattern_;
  TraceColumns columns_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Records>> pattern_records(Lines& lines, const TraceFormat& format,
                                                         std::string_view expression) {
  WEIR_ASSIGN_OR_RETURN(Pattern pattern, Pattern::compile(expression));
  absl::StatusOr<TraceColumns> columns = choose_columns(pattern.group_names(), format);
  if (!columns.ok()) return io::with_context("the pattern's groups", columns.status());
  return std::make_unique<PatternRecords>(lines, std::move(pattern), *std::move(columns));
}

}  // namespace weir::tool::traces
