#include "tools/weir/commands/sweep/trace_file.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/commands/sweep/flows.h"
#include "tools/weir/commands/sweep/trace_numbers.h"
#include "tools/weir/commands/sweep/trace_records.h"
#include "tools/weir/commands/sweep/trace_times.h"

namespace weir::tool::sweep {
namespace {

// One pass through one file.
class TraceReading {
 public:
  TraceReading(TraceRecords records, const TraceFormat& format, FlowNames& flows)
      : records_(std::move(records)),
        format_(format),
        flows_(flows),
        numbers_(records_.separator()),
        times_(format, records_.columns()) {}

  absl::Status copy_rows(const std::string& path, bench::Trace& trace) {
    const std::string header = records_.place();
    bool all_may_be_shifted = format_.columns[Role::kBytes].empty();
    while (trace.rows() != format_.most_rows) {
      WEIR_ASSIGN_OR_RETURN(const bool has_record, records_.next());
      if (!has_record) break;
      const absl::StatusOr<bench::TraceRow> row = read_row();
      if (!row.ok() && is_total()) {
        ++totals_;
        continue;
      }
      if (!row.ok()) return io::with_context(records_.place(), row.status());
      all_may_be_shifted = all_may_be_shifted && records_.may_be_shifted();
      total_bytes_ += row->bytes;
      WEIR_RETURN_IF_ERROR(trace.append(*row));
    }
    if (trace.rows() == 0) return io::bad_input(header, ": no rows follow the header");
    if (all_may_be_shifted) {
      return io::bad_input(path, ": three digits follow the comma after every time, and may be its",
                           " milliseconds, as in 12:00:00,500. If they are, put the times in "
                           "quotes; if not, give --bytes-column ",
                           io::quote(records_.columns().name_of(Role::kBytes)));
    }
    for (const Role role : {Role::kKey, Role::kPriority, Role::kTenant}) {
      if (has(role) && !format_.columns[role].empty() && !filled_[role]) {
        return io::bad_input(path, ": no row has a value for ", io::quote(format_.columns[role]));
      }
    }
    WEIR_RETURN_IF_ERROR(io::with_context(path, times_.check_date_order()));
    return trace.finish();
  }

  [[nodiscard]] bool turned_out_day_first() const { return times_.turned_out_day_first(); }
  [[nodiscard]] bool has(Role role) const { return records_.columns().places[role].has_value(); }

  [[nodiscard]] std::string describe(const bench::Trace& trace) const {
    const TraceColumns& columns = records_.columns();
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < kRoleCount; ++index) {
      const auto role = static_cast<Role>(index);
      if (!has(role)) continue;
      std::string& part =
          parts.emplace_back(io::cat(to_string(role), " from ", io::quote(columns.name_of(role))));
      if (role == Role::kTime) part += io::cat(" (", times_.describe(), ')');
      if (role == Role::kBytes && columns.size_unit > 1) {
        part += io::cat(" (in units of ", io::format_count(columns.size_unit), ')');
      }
    }
    return io::cat(
        io::counted(trace.rows(), "row"), ", with ", io::in_words(parts), '.',
        trace.in_order() ? "" : " The rows were sorted by time.",
        totals_ > 0 ? io::cat(" Left out: ", io::counted(totals_, "row"), " of totals.") : "");
  }

 private:
  absl::StatusOr<bench::TraceRow> read_row() {
    const ByRole<std::string>& cells = records_.cells();
    const absl::StatusOr<Duration> time = read_time();
    if (!time.ok()) return io::with_context("time", time.status());
    const auto bytes = numbers_.bytes(cells[Role::kBytes], records_.columns().size_unit);
    if (!bytes.ok()) return io::with_context("bytes", bytes.status());
    for (const Role role : {Role::kKey, Role::kPriority, Role::kTenant}) {
      filled_[role] = filled_[role] || !cells[role].empty();
      if (cells[role].size() <= bench::kLongestKey) continue;
      return io::bad_input(to_string(role), ": longer than the limit of ", bench::kLongestKey,
                           " bytes");
    }
    bench::TraceRow row{*time, *bytes, cells[Role::kKey]};
    if (has(Role::kPriority) || has(Role::kTenant)) {
      row.flow = flows_.index_of(flow_name(Role::kPriority), flow_name(Role::kTenant));
    }
    return row;
  }

  absl::StatusOr<Duration> read_time() {
    const std::string& cell = records_.cells()[Role::kTime];
    WEIR_ASSIGN_OR_RETURN(const absl::Duration time,
                          times_.read(cell, records_.cells()[Role::kDate], numbers_));
    if (!first_) first_ = time;
    if (absl::AbsDuration(time - *first_) >= absl::FromChrono(bench::kLongestRun)) {
      return io::bad_input(io::quote(cell), " is more than 100 years from the first row; if these",
                           " are not seconds, give --time-unit");
    }
    return absl::ToChronoNanoseconds(time - *first_);
  }

  [[nodiscard]] std::string_view flow_name(Role role) const {
    const std::string_view cell = records_.cells()[role];
    return cell.empty() && has(role) ? "(none)" : cell;
  }

  // It has no time, and either says that it is a total or holds the sum of the sizes so far.
  bool is_total() {
    const ByRole<std::string>& cells = records_.cells();
    const bool has_digits = cells[Role::kTime].find_first_of("0123456789") != std::string::npos;
    if (has_digits) return false;
    const auto bytes = numbers_.bytes(cells[Role::kBytes], records_.columns().size_unit);
    return records_.is_labelled_total() || (first_ && bytes.ok() && *bytes == total_bytes_);
  }

  TraceRecords records_;
  const TraceFormat& format_;
  FlowNames& flows_;
  TraceNumbers numbers_;
  TraceTimes times_;
  std::optional<absl::Duration> first_;
  ByRole<bool> filled_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t totals_ = 0;
};

// Returns which of the key, the priority and the tenant the trace has.
absl::StatusOr<std::array<bool, 3>> add_trace(const std::string& path, const std::string& folder,
                                              TraceFormat format, FlowNames& flows, Traces& all) {
  WEIR_ASSIGN_OR_RETURN(TraceRecords records, TraceRecords::open(path, format));
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<bench::Trace> trace, bench::Trace::create(folder));
  TraceReading reading(std::move(records), format, flows);
  const absl::Status status = reading.copy_rows(path, *trace);
  if (std::error_code ignored;
      reading.turned_out_day_first() && std::filesystem::is_regular_file(path, ignored)) {
    trace.reset();
    format.date_order = DateOrder::kDayFirst;
    return add_trace(path, folder, format, flows, all);
  }
  WEIR_RETURN_IF_ERROR(status);
  all.readings.push_back(io::cat("Read ", path, ": ", reading.describe(*trace)));
  if (!trace->in_order()) {
    WEIR_ASSIGN_OR_RETURN(trace, bench::sort_trace(std::move(trace), folder));
  }
  all.traces.push_back(std::move(trace));
  return std::array{all.traces.back()->has_keys(), reading.has(Role::kPriority),
                    reading.has(Role::kTenant)};
}

}  // namespace

absl::StatusOr<Traces> read_traces(const std::vector<std::string>& paths, const std::string& folder,
                                   const TraceFormat& format) {
  Traces all;
  FlowNames flows;
  std::optional<std::array<bool, 3>> first_has;
  for (const std::string& path : paths) {
    WEIR_ASSIGN_OR_RETURN(const auto has, add_trace(path, folder, format, flows, all));
    if (first_has.value_or(has) != has) {
      return io::bad_input(path, ": of keys, priorities and tenants, it does not have the same as ",
                           paths.front(), "; leave one out with a flag such as --key-column none");
    }
    first_has = has;
  }
  all.flows = flows.flows();
  return all;
}

}  // namespace weir::tool::sweep
