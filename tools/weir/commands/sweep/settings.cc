#include "tools/weir/commands/sweep/settings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/traces/columns.h"
#include "tools/weir/formats/traces/date_time.h"
#include "tools/weir/formats/traces/flow_names.h"
#include "tools/weir/formats/traces/pattern.h"

namespace weir::tool::sweep {
namespace {

using Text = std::string_view;
using traces::Role;

constexpr std::uint64_t kMostThreads = 256;
constexpr std::uint64_t kMostShards = 1024;
constexpr std::uint64_t kMostKeys = 1'000'000;
constexpr std::uint64_t kLargestBatch = 1'000'000;
constexpr std::uint64_t kMostSamples = 10'000;
constexpr std::uint64_t kMostMessages = 1'000'000'000'000;

template <class Target, class Value>
absl::Status set(Target& target, absl::StatusOr<Value> value) {
  if (!value.ok()) return value.status();
  target = *std::move(value);
  return absl::OkStatus();
}

absl::StatusOr<std::string> path_named(Text text) {
  if (text.empty() || text.find('\0') != Text::npos) return io::bad_input("expected a path");
  return std::string(text);
}

std::vector<Setting> run_settings() {
  return {
      {"strategy", "LIST",
       "reject, drop-incoming, drop-oldest, block, grow, spill (default: all, and shed if there "
       "are "
       "priorities or tenants). For another queue, put flows:, lanes:, records: or totals: before "
       "one of the first five",
       [](Text t, Draft& d) { return set(d.experiment.strategies, strategy_list(t)); }},
      {"load", "LIST", "Mean arrival rate over drain rate (default: 0.5,0.9,1.2,2,4)",
       [](Text t, Draft& d) { return set(d.loads, load_list(t)); }},
      {"clock", "KIND", "real: threads and CPU cost (default); virtual: fast and repeatable",
       [](Text t, Draft& d) {
         return set(d.experiment.virtual_clock, one_of<bool>(t, {"real", "virtual"}));
       }},
      {"seed", "N", "Chooses the traffic (default: 1)",
       [](Text t, Draft& d) { return set(d.experiment.workload.seed, io::parse_count(t)); }},
  };
}

std::vector<Setting> arrival_settings() {
  return {
      {"producers", "N", "Producers, which share the traffic (default: 1)",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.producers, count_in(t, 1, kMostThreads));
       }},
      {"messages", "N", "Messages in each run; phases repeat until then (default: 20000)",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.messages, count_in(t, 1, kMostMessages));
       }},
      {"duration", "TIME", "How long messages arrive, in place of a number of them",
       [](Text t, Draft& d) { return set(d.duration, time_span(t)); }},
      {"rate", "RATE", "Your own mean arrival rate, run beside the default loads",
       [](Text t, Draft& d) { return set(d.rate, positive_rate(t)); }},
      {"phases", "LIST", "Rates that change, as in 2s@500/s,1s@9000/s@bursty",
       [](Text t, Draft& d) { return set(d.experiment.workload.phases, phase_list(t)); }},
      {"arrivals", "KIND", "constant, poisson (default) or bursty",
       [](Text t, Draft& d) { return set(d.experiment.workload.arrivals, arrivals_named(t)); }},
      {"burst-size", "N", "Messages that arrive together when bursty (default: 100)",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.burst_size, count_in(t, 1, kMostMessages));
       }},
  };
}

absl::Status set_traces(Text text, Draft& draft) {
  draft.traces.clear();
  for (const Text path : io::split(text, kPathSeparator)) {
    WEIR_ASSIGN_OR_RETURN(draft.traces.emplace_back(), path_named(path));
  }
  return absl::OkStatus();
}

template <Role Column>
absl::Status set_column(Text text, Draft& draft) {
  if (text.empty()) return io::bad_input("expected a column's name or number");
  draft.trace_format.columns[Column] = text;
  return absl::OkStatus();
}

std::vector<Setting> trace_settings() {
  return {
      {"trace", "FILE",
       "Replay a log: CSV, JSON lines or an access log. Repeat it to give advice more samples",
       set_traces},
      {"pattern", "REGEX",
       "For other text: its named groups are the columns, as in '^(?<time>\\S+)'",
       [](Text t, Draft& d) {
         d.trace_format.pattern = t;
         return traces::Pattern::compile(t).status();
       }},
      {"time-column", "NAME",
       "The column of times, by name or by number from 1 (default: one with a usual name)",
       set_column<Role::kTime>},
      {"date-column", "NAME", "The column of dates beside clock times, or none",
       set_column<Role::kDate>},
      {"bytes-column", "NAME",
       "The column of sizes, or none. Without one, a row has --size or its own length",
       set_column<Role::kBytes>},
      {"key-column", "NAME", "The column of keys, which choose the shard, or none",
       set_column<Role::kKey>},
      {"priority-column", "NAME", "The column of priorities, or none", set_column<Role::kPriority>},
      {"tenant-column", "NAME", "The column of tenants, or none", set_column<Role::kTenant>},
      {"priority-order", "LIST",
       "The priorities from the highest down; or for numbers, smallest-first or largest-first",
       [](Text t, Draft& d) {
         return set(d.trace_format.priority_order, name_list(t, traces::kMostPriorities));
       }},
      {"time-format", "FORMAT", "For other times, as strptime reads them: '%y%m%d %H%M%S.%f'",
       [](Text t, Draft& d) {
         d.trace_format.time_format = t;
         return traces::check_time_format(t);
       }},
      {"time-zone", "OFFSET", "That of times without one, where others have one: UTC or +02:00",
       [](Text t, Draft& d) {
         d.trace_format.utc_offset = traces::parse_utc_offset(t);
         return d.trace_format.utc_offset
                    ? absl::OkStatus()
                    : io::bad_input("expected UTC or an offset such as +02:00, not ", io::quote(t));
       }},
      {"time-tick", "TIME",
       "Rows that share a time are spread over this, or with 0 come at once (default: the log's "
       "tick)",
       [](Text t, Draft& d) { return set(d.trace_format.tick, moment(t)); }},
      {"max-untimed", "SHARE",
       "The most rows that may be left out for lack of a time (default: 10%)",
       [](Text t, Draft& d) { return set(d.trace_format.most_untimed, share(t)); }},
      {"time-unit", "UNIT", "What the times count: s, ms, us, ns, min, h or d",
       [](Text t, Draft& d) {
         d.trace_format.time_unit = traces::time_unit_named(t);
         return d.trace_format.time_unit ? absl::OkStatus()
                                         : io::bad_input("unknown unit ", io::quote(t),
                                                         "; expected s, ms, us, ns, min, h or d");
       }},
      {"date-order", "KIND", "day-first, month-first or year-first, for dates such as 03/01/24",
       [](Text t, Draft& d) {
         d.trace_format.date_orders.resize(1);
         return set(d.trace_format.date_orders.front(),
                    one_of<traces::DateOrder>(t, {"day-first", "month-first", "year-first"}));
       }},
      {"row-order", "KIND",
       "For times without a date: oldest-first, newest-first, or any within one day",
       [](Text t, Draft& d) {
         return set(d.trace_format.row_order,
                    one_of<traces::RowOrder>(t, {"oldest-first", "newest-first", "any"}));
       }},
  };
}

std::vector<Setting> message_settings() {
  return {
      {"sizes", "KIND", "fixed (default), uniform or log-normal",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.sizes,
                    one_of<bench::Sizes>(t, {"fixed", "uniform", "log-normal"}));
       }},
      {"size", "SIZE",
       "The fixed size or the log-normal median (default: 256B), or that of a trace's rows without "
       "one",
       [](Text t, Draft& d) { return set(d.experiment.workload.size, message_size(t)); }},
      {"min-size", "SIZE", "The smallest uniform or log-normal size (default: 1B)",
       [](Text t, Draft& d) { return set(d.experiment.workload.min_size, message_size(t)); }},
      {"max-size", "SIZE", "The largest uniform or log-normal size",
       [](Text t, Draft& d) { return set(d.experiment.workload.max_size, message_size(t)); }},
      {"size-sigma", "X", "The deviation of the sizes' natural logarithm (default: 1)",
       [](Text t, Draft& d) { return set(d.experiment.workload.size_sigma, number_in(t, 0, 10)); }},
      {"priorities", "SHARES", "From the highest down, as in error=2%,info=98%",
       [](Text t, Draft& d) { return set(d.priorities, share_list(t, traces::kMostPriorities)); }},
      {"tenants", "SHARES", "Who sends the messages, as in shop=90%,billing=10%",
       [](Text t, Draft& d) { return set(d.tenants, share_list(t, traces::kMostTenants)); }},
      {"keys", "N", "Distinct keys, which choose the shard (default: 1000)",
       [](Text t, Draft& d) { return set(d.experiment.workload.keys, count_in(t, 1, kMostKeys)); }},
      {"key-spread", "KIND", "even (default) or zipf",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.key_spread,
                    one_of<bench::KeySpread>(t, {"even", "zipf"}));
       }},
      {"zipf-exponent", "X", "The higher, the hotter the first keys (default: 1)",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.zipf_exponent, number_in(t, 0, 10));
       }},
  };
}

std::vector<Setting> queue_settings() {
  return {
      {"max-count", "N", "Messages per shard, or none (with no limit given: 1000)",
       [](Text t, Draft& d) { return set(d.experiment.engine.max_count, count_limit(t)); }},
      {"max-bytes", "SIZE", "Bytes per shard, or none (with no limit given: 1MB)",
       [](Text t, Draft& d) { return set(d.experiment.engine.max_bytes, byte_limit(t)); }},
      {"shards", "N", "Shards, chosen by key (default: 1)",
       [](Text t, Draft& d) {
         return set(d.experiment.engine.shards, count_in(t, 1, kMostShards));
       }},
      {"ttl", "TIME", "How long a message may stay queued",
       [](Text t, Draft& d) { return set(d.experiment.engine.ttl, time_span(t)); }},
      {"pool", "SIZE", "A memory pool for all shards, which is full at 75% of this",
       [](Text t, Draft& d) { return set(d.experiment.engine.pool_bytes, byte_limit(t)); }},
      {"disk", "SIZE", "The most that spill may write, for all shards (default: 1GB)",
       [](Text t, Draft& d) { return set(d.experiment.engine.disk_bytes, byte_limit(t)); }},
      {"spill-dir", "DIR", "Where spill writes (default: $TMPDIR, or /var/tmp)",
       [](Text t, Draft& d) { return set(d.experiment.spill_dir, path_named(t)); }},
  };
}

std::vector<Setting> consumer_settings() {
  return {
      {"consumers", "N", "Consumers (default: 1)",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.consumers, count_in(t, 1, kMostThreads));
       }},
      {"assignment", "KIND", "shared: any consumer serves any shard (default); partitioned",
       [](Text t, Draft& d) {
         return set(d.experiment.engine.partitioned, one_of<bool>(t, {"shared", "partitioned"}));
       }},
      {"drain-rate", "RATE",
       "What all consumers together can serve, as in 500/s or 1MB/s (default: 50000/s)",
       [](Text t, Draft& d) { return set(d.drain_rate, drain_rate_of(t)); }},
      {"service-time", "TIME", "One consumer's mean time per message, in place of the drain rate",
       [](Text t, Draft& d) { return set(d.service_time, time_span(t)); }},
      {"service", "KIND", "constant (default) or exponential",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.service,
                    one_of<bench::Service>(t, {"constant", "exponential"}));
       }},
      {"batch", "N", "The most messages that a consumer sends at once (default: 1)",
       [](Text t, Draft& d) {
         return set(d.experiment.workload.sending.batch, count_in(t, 1, kLargestBatch));
       }},
      {"send-time", "TIME", "What each send takes beyond its messages' service (default: 0)",
       [](Text t, Draft& d) { return set(d.experiment.workload.sending.overhead, moment(t)); }},
      {"send-failures", "SHARE", "The sends that fail and are tried again, up to 99% (default: 0)",
       [](Text t, Draft& d) {
         WEIR_ASSIGN_OR_RETURN(d.experiment.workload.sending.failures, share(t));
         return d.experiment.workload.sending.failures <= 0.99
                    ? absl::OkStatus()
                    : io::bad_input(
                          "expected at most 99%; for consumers that never send, give offline-at");
       }},
      {"retry-after", "TIME", "The pause after a failed send (default: 0)",
       [](Text t, Draft& d) { return set(d.experiment.workload.sending.retry_after, moment(t)); }},
      {"stall-at", "TIME", "When the consumers stall (default: 0)",
       [](Text t, Draft& d) { return set(d.stall_at, moment(t)); }},
      {"stall-for", "TIME", "How long they stall",
       [](Text t, Draft& d) { return set(d.stall_for, time_span(t)); }},
      {"stall-every", "TIME", "How often the stall begins again",
       [](Text t, Draft& d) { return set(d.stall_every, time_span(t)); }},
      {"offline-at", "TIME", "When the consumers disconnect (default: 0)",
       [](Text t, Draft& d) { return set(d.offline_at, moment(t)); }},
      {"offline-for", "TIME", "How long until they return (default: never)",
       [](Text t, Draft& d) { return set(d.offline_for, time_span(t)); }},
  };
}

std::vector<Setting> goal_settings() {
  return {
      {"max-loss", "SHARE", "The most messages that may be lost, as in 0.1%",
       [](Text t, Draft& d) { return set(d.goals.loss, share(t)); }},
      {"max-age", "TIME", "The highest 99th percentile of age at delivery",
       [](Text t, Draft& d) {
         WEIR_ASSIGN_OR_RETURN(const Duration age, moment(t));
         d.goals.age_p99 = bench::to_seconds(age);
         return absl::OkStatus();
       }},
      {"max-memory", "SIZE", "The most memory, overhead included",
       [](Text t, Draft& d) { return set(d.goals.memory_bytes, byte_limit(t)); }},
      {"may-wait", "yes|no", "Whether a producer may wait for room (default: no)",
       [](Text t, Draft& d) { return set(d.goals.may_wait, yes_or_no(t)); }},
      {"samples", "N", "Samples of the traffic that the limits must suit (default: 100)",
       [](Text t, Draft& d) { return set(d.experiment.samples, count_in(t, 1, kMostSamples)); }},
  };
}

constexpr std::array<std::pair<Text, Text>, 7> kAlternatives{{
    {"drain-rate", "service-time"},
    {"messages", "duration"},
    {"phases", "duration"},
    {"phases", "rate"},
    {"trace", "phases"},
    {"trace", "duration"},
    {"trace", "rate"},
}};

void withdraw(Text key, Draft& draft) {
  draft.given.erase(std::string(key));
  if (key == "drain-rate") draft.drain_rate.reset();
  if (key == "service-time") draft.service_time.reset();
  if (key == "messages") draft.experiment.workload.messages.reset();
  if (key == "duration") draft.duration.reset();
  if (key == "phases") draft.experiment.workload.phases.clear();
  if (key == "rate") draft.rate.reset();
  if (key == "trace") draft.traces.clear();
}

}  // namespace

const std::vector<SettingGroup>& setting_groups() {
  static const std::vector<SettingGroup> groups{
      {"Runs", run_settings()},
      {"Arrivals", arrival_settings()},
      {"Traces", trace_settings()},
      {"Messages", message_settings()},
      {"Queue", queue_settings()},
      {"Consumers", consumer_settings()},
      {"Goals, which ask for advice", goal_settings()},
  };
  return groups;
}

std::vector<Text> trace_setting_keys() {
  std::vector<Text> keys;
  for (const Setting& setting : trace_settings()) keys.push_back(setting.key);
  return keys;
}

absl::Status apply_settings(const std::vector<Assignment>& assignments, Draft& draft) {
  const auto find = [&](Text key) {
    return std::find_if(assignments.begin(), assignments.end(),
                        [&](const Assignment& given) { return given.setting->key == key; });
  };
  for (const auto& [first, second] : kAlternatives) {
    const bool has_first = find(first) != assignments.end();
    const bool has_second = find(second) != assignments.end();
    if (has_first && has_second) {
      return io::bad_input(find(second)->origin, ": give ", first, " or ", second, ", not both");
    }
    if (has_first) withdraw(second, draft);
    if (has_second) withdraw(first, draft);
  }
  // A file's number of messages was meant for its own traffic, and must not cut a trace short.
  if (find("trace") != assignments.end()) withdraw("messages", draft);
  for (const Assignment& given : assignments) {
    if (const Text kind = given.setting->value_name;
        kind == "N" || kind == "SIZE" || kind == "RATE") {
      WEIR_RETURN_IF_ERROR(io::with_context(given.origin, check_decimal_point(given.text)));
    }
    WEIR_RETURN_IF_ERROR(io::with_context(given.origin, given.setting->apply(given.text, draft)));
    draft.given.emplace(given.setting->key);
  }
  return absl::OkStatus();
}

}  // namespace weir::tool::sweep
