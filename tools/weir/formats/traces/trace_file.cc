#include "tools/weir/formats/traces/trace_file.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/traces/flow_names.h"
#include "tools/weir/formats/traces/layout.h"
#include "tools/weir/formats/traces/numbers.h"
#include "tools/weir/formats/traces/times.h"

namespace weir::tool::traces {
namespace {

constexpr std::array<Role, 3> kLabelRoles{Role::kKey, Role::kPriority, Role::kTenant};

// Rows without a time are too many if they pass both of these.
constexpr std::uint64_t kFewUntimed = 10;
constexpr double kUsualUntimedShare = 0.1;
// A file that opens with this many of them is not read on.
constexpr std::uint64_t kMostUntimedAtFirst = 10'000;

// 1 s, 100 ms and so on down.
bool is_decimal_tick(Duration step) {
  Duration tick = std::chrono::seconds(1);
  while (tick > step) tick /= 10;
  return tick == step;
}

// Rows with the time of the row before. They show the clock of a log that has a few finer times.
class Repeats {
 public:
  void add(absl::Duration time) {
    run_ = time == std::exchange(last_, time) ? run_ + 1 : 0;
    const bool is_whole = time % absl::Seconds(1) == absl::ZeroDuration();
    if (run_ > 0) ++(is_whole ? whole_ : finer_);
    if (run_ == 1 && is_whole) ++seconds_;
  }
  [[nodiscard]] bool are_in_whole_seconds() const { return seconds_ >= 5 && whole_ >= 9 * finer_; }

 private:
  absl::Duration last_ = absl::InfiniteDuration();
  std::uint64_t run_ = 0, whole_ = 0, finer_ = 0, seconds_ = 0;
};

// One pass through one file.
class TraceReading {
 public:
  TraceReading(const Lines& lines, OpenedRecords opened, const TraceFormat& format,
               FlowNames& flows)
      : lines_(lines),
        opened_(std::move(opened)),
        format_(format),
        flows_(flows),
        numbers_(opened_.separator),
        times_(format) {}

  absl::Status copy_rows(bench::Trace& trace) {
    Record record;
    while (trace.rows() != format_.most_rows) {
      WEIR_ASSIGN_OR_RETURN(const bool has_record, opened_.records->next(record));
      if (!has_record) break;
      const absl::StatusOr<bench::TraceRow> row = read_row(record);
      if (row.ok()) {
        WEIR_RETURN_IF_ERROR(trace.append(*row));
        continue;
      }
      const auto at_line = [&] {
        return io::with_context(lines_.place(record.line), row.status());
      };
      if (!holds_no_time(row.status())) return at_line();
      if (untimed_++ == 0) first_untimed_ = io::message_of(at_line());
      totals_ += record.is_total ? 1 : 0;
      rows_before_untimed_ = trace.rows();
      if (first_unread_.empty() && has_digit(record.cells[Role::kTime])) {
        first_unread_ = io::message_of(at_line());
      }
      if (untimed_ == kMostUntimedAtFirst && trace.rows() == 0 && !format_.most_untimed) break;
    }
    WEIR_RETURN_IF_ERROR(check_untimed(trace.rows()));
    if (trace.rows() == 0) return io::bad_input(lines_.path(), ": the file has no rows");
    WEIR_RETURN_IF_ERROR(io::with_context(lines_.path(), check_columns()));
    WEIR_RETURN_IF_ERROR(io::with_context(lines_.path(), times_.check_date_order()));
    return trace.finish();
  }

  [[nodiscard]] const TraceTimes& times() const { return times_; }
  [[nodiscard]] bool has(Role role) const { return filled_[role]; }
  [[nodiscard]] bool lacks_sizes() const { return unsized_ > 0; }
  [[nodiscard]] bool is_json() const { return opened_.kind == OpenedRecords::Kind::kJson; }
  [[nodiscard]] std::string column(Role role) const {
    const std::set<std::string>& names = opened_.records->columns()[role];
    return names.empty() ? "" : *names.begin();
  }

  // The last place that the times are written to, unless they only pad a coarser clock with zeros.
  // A single time shows nothing of the clock.
  [[nodiscard]] Duration tick() const {
    if (format_.tick) return *format_.tick;
    if (repeats_.are_in_whole_seconds()) return std::chrono::seconds(1);
    if (common_step_ == 0 || is_decimal_tick(Duration(common_step_))) return Duration(common_step_);
    const Duration::rep whole = absl::ToInt64Nanoseconds(times_.whole_step());
    return Duration(whole == 0 ? 0 : std::gcd(whole, common_step_));
  }

  [[nodiscard]] std::string describe(std::uint64_t rows) const {
    std::vector<std::string> parts;
    for (const Role role : kRoles) {
      if (role == Role::kBytes) {
        parts.push_back(describe_sizes(rows));
      } else if (has(role)) {
        parts.push_back(io::cat(describe_column(role),
                                role == Role::kTime ? io::cat(" (", times_.describe(), ')') : ""));
      }
    }
    return io::cat(io::counted(rows, "row"),
                   opened_.kind == OpenedRecords::Kind::kAccessLog ? " of an access log" : "",
                   ", with ", io::in_words(parts), '.');
  }

  // Empty if every row has a time.
  [[nodiscard]] std::string describe_untimed(std::uint64_t rows) const {
    if (untimed_ == 0) return "";
    const std::uint64_t after = rows - rows_before_untimed_;
    const bool may_be_summary = after > 0 && after <= kFewUntimed && after * 10 <= rows;
    return io::cat("Left out ", io::counted(untimed_, "row"), " without a time, the first at ",
                   first_untimed_, '.',
                   may_be_summary ? io::cat(" If what follows the last is a summary and no ",
                                            "messages, give --messages ", rows - after, '.')
                                  : "");
  }

 private:
  absl::StatusOr<bench::TraceRow> read_row(const Record& record) {
    const ByRole<std::string>& cells = record.cells;
    if (cells[Role::kTime].empty() && !record.fault.ok()) {
      return no_time(io::message_of(record.fault));
    }
    const absl::StatusOr<Duration> time = read_time(record);
    if (!time.ok()) return io::with_context("time", time.status());
    WEIR_RETURN_IF_ERROR(record.fault);
    const absl::StatusOr<std::uint64_t> bytes = read_size(record);
    if (!bytes.ok()) return io::with_context("bytes", bytes.status());
    for (const Role role : kLabelRoles) {
      if (cells[role].size() <= bench::kLongestKey) continue;
      return io::bad_input(to_string(role), ": longer than the limit of ", bench::kLongestKey,
                           " bytes");
    }
    for (const Role role : kRoles) filled_[role] = filled_[role] || !cells[role].empty();
    all_may_be_shifted_ = all_may_be_shifted_ && record.may_be_shifted;
    return bench::TraceRow{*time, *bytes, cells[Role::kKey],
                           flows_.index_of(cells[Role::kPriority], cells[Role::kTenant])};
  }

  absl::StatusOr<Duration> read_time(const Record& record) {
    const std::string& cell = record.cells[Role::kTime];
    const bool has_date = !opened_.records->columns()[Role::kDate].empty();
    const auto date =
        has_date ? std::optional<std::string_view>(record.cells[Role::kDate]) : std::nullopt;
    WEIR_ASSIGN_OR_RETURN(const absl::Duration time,
                          times_.read(cell, date, record.units.time, numbers_));
    if (!first_) first_ = time;
    if (absl::AbsDuration(time - *first_) >= absl::FromChrono(bench::kLongestRun)) {
      return io::bad_input(io::quote(cell), " is more than 100 years from the first row; if these",
                           " are not seconds, give --time-unit");
    }
    const Duration since_first = absl::ToChronoNanoseconds(time - *first_);
    repeats_.add(time);
    common_step_ = std::gcd(common_step_, since_first.count());
    return since_first;
  }

  absl::StatusOr<std::uint64_t> read_size(const Record& record) {
    if (!record.has_size) {
      ++unsized_;
      return format_.size.value_or(record.length);
    }
    size_unit_ = record.units.bytes;
    return numbers_.bytes(record.cells[Role::kBytes], size_unit_);
  }

  [[nodiscard]] absl::Status check_untimed(std::uint64_t timed) const {
    if (untimed_ == 0) return absl::OkStatus();
    WEIR_RETURN_IF_ERROR(io::with_context(lines_.path(), opened_.records->check_has_times()));
    const std::string& cause = first_unread_.empty() ? first_untimed_ : first_unread_;
    if (timed == 0) return io::bad_input(cause);
    const std::uint64_t rows = untimed_ + timed;
    const double most = format_.most_untimed.value_or(kUsualUntimedShare);
    const std::uint64_t unread = untimed_ - totals_;
    const bool are_few = !format_.most_untimed && unread <= kFewUntimed && unread <= 3 * timed;
    if (are_few || static_cast<double>(unread) <= most * static_cast<double>(rows)) {
      return absl::OkStatus();
    }
    return io::bad_input(cause, ". In all, ", io::format_count(untimed_), " of ",
                         io::format_count(rows), " rows hold no time; to leave them out, give ",
                         "--max-untimed ", (untimed_ * 100 + rows - 1) / rows, '%');
  }

  [[nodiscard]] absl::Status check_columns() const {
    if (all_may_be_shifted_ && format_.columns[Role::kBytes].empty()) {
      return io::bad_input("three digits follow the comma after every time, and may be its",
                           " milliseconds, as in 12:00:00,500. If they are, put the times in "
                           "quotes; if not, give --bytes-column ",
                           io::quote(column(Role::kBytes)));
    }
    for (const Role role : kRoles) {
      const std::string& given = format_.columns[role];
      if (given.empty() || given == kNoColumn || has(role)) continue;
      return io::bad_input("no row has a value for ", io::quote(given), "; name another with --",
                           to_string(role), "-column");
    }
    return absl::OkStatus();
  }

  [[nodiscard]] std::string describe_column(Role role) const {
    std::vector<std::string> names;
    for (const std::string& name : opened_.records->columns()[role]) {
      names.push_back(io::quote(name));
    }
    return io::cat(to_string(role), " from ", io::join(names, " or "));
  }

  [[nodiscard]] std::string describe_sizes(std::uint64_t rows) const {
    const std::string otherwise = format_.size
                                      ? io::cat("--size (", io::format_bytes(*format_.size), ')')
                                      : "the line's own length";
    if (unsized_ == rows) {
      return io::cat("bytes from ", otherwise,
                     format_.size ? "" : " (give --bytes-column or --size to change that)");
    }
    std::string text = describe_column(Role::kBytes);
    if (size_unit_ > 1) text += io::cat(" (in units of ", io::format_count(size_unit_), ')');
    if (unsized_ == 0) return text;
    return io::cat(text, " (from ", otherwise, " in ", io::counted(unsized_, "row"),
                   " without it)");
  }

  const Lines& lines_;
  OpenedRecords opened_;
  const TraceFormat& format_;
  FlowNames& flows_;
  TraceNumbers numbers_;
  TraceTimes times_;
  std::optional<absl::Duration> first_;
  Duration::rep common_step_ = 0;  // It divides the time between any two rows.
  Repeats repeats_;
  ByRole<bool> filled_;
  bool all_may_be_shifted_ = true;
  std::uint64_t size_unit_ = 1;
  std::uint64_t unsized_ = 0;
  std::uint64_t untimed_ = 0;
  std::uint64_t totals_ = 0;  // Among those.
  std::uint64_t rows_before_untimed_ = 0;
  std::string first_untimed_;  // Its place, and why it has no time.
  std::string first_unread_;   // Likewise, of those whose cell may be a time in another form.
};

// What the traces of one sweep share.
class TraceSet {
 public:
  explicit TraceSet(const std::string& folder) : folder_(folder) {}

  absl::Status add(const std::string& path, TraceFormat format) {
    WEIR_ASSIGN_OR_RETURN(Lines lines, Lines::open(path));
    WEIR_ASSIGN_OR_RETURN(OpenedRecords opened, open_records(lines, format));
    WEIR_ASSIGN_OR_RETURN(std::unique_ptr<bench::Trace> trace, bench::Trace::create(folder_));
    TraceReading reading(lines, std::move(opened), format, flows_);
    const absl::Status status = reading.copy_rows(*trace);
    if (std::error_code ignored;
        reading.times().must_begin_again() && std::filesystem::is_regular_file(path, ignored)) {
      trace.reset();
      format.date_orders = reading.times().date_orders();
      return add(path, format);
    }
    WEIR_RETURN_IF_ERROR(status);
    WEIR_RETURN_IF_ERROR(check_alike(path, reading));

    std::string text = io::cat("Read ", path, ": ", reading.describe(trace->rows()));
    if (!trace->in_order()) {
      WEIR_ASSIGN_OR_RETURN(trace, bench::sort_trace(std::move(trace), folder_));
      text += " The rows were sorted by time.";
    }
    trace->set_tick(reading.tick());
    if (trace->tick() > Duration::zero()) {
      text += io::cat(" Rows that share a time are spread over the clock's tick of ",
                      io::format_duration(trace->tick()), '.');
    }
    all_.readings.push_back(std::move(text));
    if (std::string untimed = reading.describe_untimed(trace->rows()); !untimed.empty()) {
      all_.omissions.push_back(std::move(untimed));
    }
    all_.lack_sizes = all_.lack_sizes || reading.lacks_sizes();
    all_.traces.push_back(std::move(trace));
    return absl::OkStatus();
  }

  absl::StatusOr<Traces> finish(const TraceFormat& format) {
    all_.flows = flows_.flows();
    WEIR_ASSIGN_OR_RETURN(all_.ranking, rank_priorities(all_.flows, format.priority_order,
                                                        priority_column_, in_json_));
    return std::move(all_);
  }

 private:
  absl::Status check_alike(const std::string& path, const TraceReading& reading) {
    if (all_.traces.empty()) {
      first_path_ = path;
      priority_column_ = reading.column(Role::kPriority);
      in_json_ = reading.is_json();
      for (const Role role : kLabelRoles) first_has_[role] = reading.has(role);
    }
    const auto is_alike = [&](Role role) { return reading.has(role) == first_has_[role]; };
    if (std::ranges::all_of(kLabelRoles, is_alike)) return absl::OkStatus();
    return io::bad_input(path, ": of keys, priorities and tenants, it does not have the same as ",
                         first_path_, "; leave one out with a flag such as --key-column none");
  }

  const std::string& folder_;
  Traces all_;
  FlowNames flows_;
  std::string first_path_;
  ByRole<bool> first_has_;
  std::string priority_column_;
  bool in_json_ = false;
};

}  // namespace

absl::StatusOr<Traces> read_traces(const std::vector<std::string>& paths, const std::string& folder,
                                   const TraceFormat& format) {
  TraceSet traces(folder);
  for (const std::string& path : paths) WEIR_RETURN_IF_ERROR(traces.add(path, format));
  return traces.finish(format);
}

}  // namespace weir::tool::traces
