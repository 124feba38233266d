// An external merge sort. Rows of one instant keep their order, or reverse it if the newest came
// first.
#include <algorithm>
#include <queue>
#include <utility>
#include <vector>

#include "bench/workload/trace.h"

namespace weir::bench {
namespace {

struct HeldRow {
  TraceRow row;
  std::string key;
};

absl::Status append_sorted(std::vector<HeldRow>& held, bool reversed, Trace& runs) {
  if (reversed) std::reverse(held.begin(), held.end());
  std::stable_sort(held.begin(), held.end(),
                   [](const HeldRow& a, const HeldRow& b) { return a.row.time < b.row.time; });
  for (HeldRow& each : held) {
    each.row.key = each.key;
    if (absl::Status status = runs.append(each.row); !status.ok()) return status;
  }
  held.clear();
  return runs.finish();
}

// Of rows at one instant, those of an earlier cursor come first.
absl::Status merge_runs(std::vector<Trace::Cursor>& cursors, Trace& merged) {
  using Head = std::pair<Duration, std::size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  std::vector<TraceRow> rows(cursors.size());
  for (std::size_t run = 0; run < cursors.size(); ++run) {
    if (cursors[run].next(rows[run])) heads.emplace(rows[run].time, run);
  }
  while (!heads.empty()) {
    const std::size_t run = heads.top().second;
    heads.pop();
    if (absl::Status status = merged.append(rows[run]); !status.ok()) return status;
    if (cursors[run].next(rows[run])) heads.emplace(rows[run].time, run);
  }
  return merged.finish();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Trace>> sort_trace(std::unique_ptr<Trace> trace,
                                                  const std::string& folder,
                                                  std::size_t memory_bytes) {
  const auto runs = Trace::create(folder);
  if (!runs.ok()) return runs.status();
  const bool reversed = trace->newest_first();
  const std::uint64_t rows = trace->rows();
  std::vector<Trace::Cursor> cursors;
  std::vector<HeldRow> held;
  std::size_t held_bytes = 0;
  Trace::Cursor input(*trace);
  for (std::uint64_t read = 1; read <= rows; ++read) {
    TraceRow row;
    if (!input.next(row)) return unreadable_trace();
    held.push_back({row, std::string(row.key)});
    held_bytes += sizeof(HeldRow) + row.key.size();
    if (held_bytes < memory_bytes && read < rows) continue;
    const std::uint64_t begin = (*runs)->size();
    if (absl::Status status = append_sorted(held, reversed, **runs); !status.ok()) return status;
    cursors.emplace_back(**runs, begin, (*runs)->size());
    held_bytes = 0;
  }
  trace.reset();  // Frees its disk space before the merge takes as much again.
  if (reversed) std::reverse(cursors.begin(), cursors.end());
  auto merged = Trace::create(folder);
  if (!merged.ok()) return merged;
  if (absl::Status status = merge_runs(cursors, **merged); !status.ok()) return status;
  if ((*merged)->rows() != rows) return unreadable_trace();
  return merged;
}

}  // namespace weir::bench
