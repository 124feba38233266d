// One Google Benchmark file, arranged for drawing. In weir's own files, rows named CASE/CONTENDER
// are gathered into cases, and the subject is set against the best peer of each.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "bench/harness/role.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/formats/results/contest.h"
#include "tools/weir/formats/results/results.h"
#include "tools/weir/report/page/chart.h"

namespace weir::tool::report {

// The context's member that names the subject, where that is not weir.
inline constexpr const char* kSubjectField = "weir_subject";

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
  bool is_subject = false;

  // NaN where there is no such counter.
  double counter(std::string_view metric) const {
    return benchmark->typical(metric).value_or(std::nan(""));
  }
};

inline constexpr std::string_view kIntervalInWords =
    "95% interval of the median, or the range of fewer than six repetitions";
std::optional<Interval> interval_of(std::span<const double> samples);

struct Case {
  std::string name{};
  results::Contest contest{};
  std::vector<Entry> entries{};             // fastest first
  std::optional<results::Ratio> speedup{};  // of the subject over the best peer

  // Each is null unless such a contender has a time above zero.
  const Entry* subject() const;
  const Entry* best_peer() const;
  // The fastest with that role, other than the subject's own queue.
  const Entry* fastest_rival(bench::Role role) const;
  // The peer whose counter is lowest.
  const Entry* best_peer_by(std::string_view metric) const;
};

// Points into the SavedResults, which must outlive it.
struct Suite {
  explicit Suite(const SavedResults& saved);

  std::string_view field(std::string_view key) const { return results->context.field(key); }
  const std::string& source() const { return results->source; }
  // weir's own speed targets, as `weir run` judged them. Only the suite `targets` shows them.
  std::span<const io::Json> targets() const;
  // Those with a speed-up, the subject's worst first.
  std::vector<const Case*> ranked_cases() const;

  const results::Results* results;
  const io::Json* summary;
  bool from_weir;
  bool emulated;
  std::string host;
  std::string subject;
  std::vector<Entry> entries;  // in the file's order
  std::vector<Case> cases;     // the basic ones first
  std::map<std::string, bench::Guarantees> contenders;
};

// Fails unless some row of some file is the contender's. Other programs' files are left alone.
absl::Status set_subject(const std::string& contender, std::span<SavedResults> files);

// What --filter matches: the case in weir's files, so that no peer is filtered away; else the name.
std::string_view filtered_name(const results::Results& results, std::string_view name);

}  // namespace weir::tool::report
