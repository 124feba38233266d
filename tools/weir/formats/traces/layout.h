// Tells from its opening lines what kind of file a trace is, and where its records begin.
#pragma once

#include <memory>
#include <string_view>

#include <absl/status/statusor.h>
#include "tools/weir/formats/traces/records.h"

namespace weir::tool::traces {

struct OpenedRecords {
  enum class Kind : std::uint8_t { kTable, kJson, kPattern, kAccessLog };

  std::unique_ptr<Records> records{};
  Kind kind = Kind::kTable;
  char separator = ',';
};

// The arguments must outlive the result.
absl::StatusOr<OpenedRecords> open_records(Lines& lines, const TraceFormat& format);

}  // namespace weir::tool::traces
