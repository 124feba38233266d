// One Google Benchmark file, arranged for drawing. In weir's own files, rows named CASE/CONTENDER
// are gathered into cases, and weir is set against the best peer of each.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/harness/role.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/results/results.h"
#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

struct SavedResults {
  results::Results results{};
  io::Json summary{};  // what `weir run` concluded; null in any other file
};

// One benchmark that was measured.
struct Entry {
  std::string name{};       // without the library's suffix for the kind of timer
  std::string contender{};  // empty outside weir's files
  bench::Guarantees guarantees{};
  const results::Benchmark* benchmark = nullptr;
  double time = 0;  // the median, in nanoseconds; NaN if the file gives none
  std::optional<Interval> interval{};

  // NaN where there is no such counter.
  double counter(std::string_view metric) const {
    return benchmark->typical(metric).value_or(std::nan(""));
  }
};

inline constexpr std::string_view kIntervalInWords =
    "95% interval of the median, or the range of fewer than six repetitions";
std::optional<Interval> interval_of(std::span<const double> samples);

// weir against the fastest peer with the same limits.
struct Speedup {
  std::string peer{};
  double weir_time = 0;  // Both times are from the round that has the median ratio.
  double peer_time = 0;
  double ratio = 1;  // above 1, weir is faster
  std::optional<Interval> interval{};

  bool won() const { return interval && interval->low > 1; }
  bool lost() const { return interval && interval->high < 1; }
};

struct Case {
  std::string name{};
  std::vector<Entry> entries{};  // fastest first
  std::optional<Speedup> speedup{};

  // Null if no contender with that role has a time above zero.
  const Entry* fastest(bench::Role role) const;
};

// Points into the SavedResults, which must outlive it.
struct Suite {
  explicit Suite(const SavedResults& saved);

  std::string_view field(std::string_view key) const { return results->context.field(key); }
  const std::string& source() const { return results->source; }

  const results::Results* results;
  const io::Json* summary;
  bool from_weir;
  bool emulated;
  std::string host;
  std::vector<Entry> entries;  // in the file's order
  std::vector<Case> cases;     // the basic ones first
  std::map<std::string, bench::Guarantees> contenders;
};

// What --filter matches: the case in weir's files, so that no peer is filtered away; else the name.
std::string_view filtered_name(const results::Results& results, std::string_view name);

}  // namespace weir::tool::report
