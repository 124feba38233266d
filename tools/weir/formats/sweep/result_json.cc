#include "tools/weir/formats/sweep/result_json.h"

#include <cstddef>
#include <type_traits>
#include <utility>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::sweep {
namespace {

constexpr std::string_view kResultFormat = "weir-sweep";
constexpr int kResultVersion = 1;

// Each layout() names a value's members once, for both Saver and Loader.

template <class Map>
void layout(Map& map, Host& host) {
  map("name", host.name);
  map("cpu", host.cpu);
  map("architecture", host.architecture);
  map("cpus", host.cpus);
  map("compiler", host.compiler);
  map("commit", host.commit);
  map("emulated", host.emulated);
}

template <class Map>
void layout(Map& map, WorkloadSummary& workload) {
  map("name", workload.name);
  map("description", workload.description);
  map("traffic", workload.traffic);
  map("broker", workload.broker);
  map("trace_readings", workload.trace_readings);
  map("seed", workload.seed);
  map("producers", workload.producers);
  map("consumers", workload.consumers);
  map("shards", workload.shards);
  map("max_count", workload.max_count);
  map("max_bytes", workload.max_bytes);
  map("pool_bytes", workload.pool_bytes);
  map("disk_bytes", workload.disk_bytes);
  map("own_load", workload.own_load);
}

template <class Map>
void layout(Map& map, bench::Loss& loss) {
  map("reason", loss.reason);
  map("count", loss.lost.count);
  map("bytes", loss.lost.bytes);
}

template <class Map>
void layout(Map& map, bench::Latency& latency) {
  map("samples", latency.samples);
  map("mean", latency.mean);
  for (std::size_t i = 0; i < latency.percentiles.size(); ++i) {
    map(io::cat('p', bench::kLatencyPercentiles[i]), latency.percentiles[i]);
  }
  map("max", latency.max);
}

template <class Map>
void layout(Map& map, bench::Timeline& timeline) {
  map("step_seconds", timeline.step);
  map("count", timeline.count);
  map("bytes", timeline.bytes);
}

template <class Map>
void layout(Map& map, bench::ShardLoad& shard) {
  map("offered", shard.offered);
  map("lost", shard.lost);
  map("peak_count", shard.peak_count);
  map("peak_bytes", shard.peak_bytes);
}

template <class Map>
void layout(Map& map, bench::Group& group) {
  map("name", group.name);
  map("offered", group.offered.count);
  map("offered_bytes", group.offered.bytes);
  map("delivered", group.delivered.count);
  map("delivered_bytes", group.delivered.bytes);
  map.derived("loss", group.loss());
  map("age_seconds", group.age);
}

template <class Map>
void layout(Map& map, bench::RealCost& cost) {
  map("cpu_seconds", cost.cpu_seconds);
  map("resident_bytes", cost.resident_bytes);
  map("generator_lag_p99_seconds", cost.generator_lag_p99);
}

template <class Map>
void layout(Map& map, Run& run) {
  map("strategy", run.strategy);
  map("load", run.load);
  for (const auto& [name, tally] : {std::pair{"offered", &run.offered},
                                    {"delivered", &run.delivered},
                                    {"evicted", &run.evicted},
                                    {"expired", &run.expired},
                                    {"rejected", &run.rejected},
                                    {"remaining", &run.remaining}}) {
    map(name, tally->count);
    map(io::cat(name, "_bytes"), tally->bytes);
  }
  map.derived("loss", run.loss());
  map("losses", run.losses);
  map("arrival_rate", run.arrival_rate);
  map("drain_rate", run.drain_rate);
  map("delivered_rate", run.delivered_rate);
  map("seconds", run.seconds);
  map("push_latency_seconds", run.push_latency);
  map("age_seconds", run.age);
  map("blocked_seconds", run.blocked_seconds);
  map("recovery_seconds", run.recovery_seconds);
  map("mean_count", run.mean_count);
  map("peak_count", run.peak_count);
  map("peak_bytes", run.peak_bytes);
  map("peak_memory_bytes", run.peak_memory_bytes);
  map("peak_disk_bytes", run.peak_disk_bytes);
  map("cost", run.cost);
  map("shard_imbalance", run.shard_imbalance);
  map("shards", run.shards);
  map("priorities", run.priorities);
  map("tenants", run.tenants);
  map("backlog", run.backlog);
}

template <class Map>
void layout(Map& map, Warning& warning) {
  map("code", warning.code);
  map("message", warning.message);
}

template <class Map>
void layout(Map& map, Goals& goals) {
  map("loss", goals.loss);
  map("age_p99_seconds", goals.age_p99);
  map("memory_bytes", goals.memory_bytes);
  map("may_wait", goals.may_wait);
}

template <class Map>
void layout(Map& map, Confidence& confidence) {
  map("samples", confidence.samples);
  map("met", confidence.met);
  map("worst_loss", confidence.worst_loss);
  map("worst_age_p99_seconds", confidence.worst_age_p99);
  map("worst_memory_bytes", confidence.worst_memory_bytes);
}

template <class Map>
void layout(Map& map, LossPoint& point) {
  map("limit", point.limit);
  map("low", point.low);
  map("median", point.median);
  map("high", point.high);
}

template <class Map>
void layout(Map& map, LossCurve& curve) {
  map("limit", curve.limit);
  map("points", curve.points);
}

template <class Map>
void layout(Map& map, LimitChoice& choice) {
  map("name", choice.name);
  map("max_count", choice.max_count);
  map("max_bytes", choice.max_bytes);
  map("disk_bytes", choice.disk_bytes);
  map("memory_bytes", choice.memory_bytes);
  map("samples", choice.samples);
  map("met", choice.met);
}

template <class Map>
void layout(Map& map, Recommendation& recommendation) {
  map("strategy", recommendation.strategy);
  map("meets_goals", recommendation.meets_goals);
  map("reason", recommendation.reason);
  map("max_count", recommendation.max_count);
  map("max_bytes", recommendation.max_bytes);
  map("disk_bytes", recommendation.disk_bytes);
  map("loss", recommendation.loss);
  map("age_p99_seconds", recommendation.age_p99);
  map("blocked_seconds", recommendation.blocked_seconds);
  map("peak_memory_bytes", recommendation.peak_memory_bytes);
  map("code", recommendation.code);
  map("confidence", recommendation.confidence);
  map("choices", recommendation.choices);
  map("curve", recommendation.curve);
}

template <class Map>
void layout(Map& map, Advice& advice) {
  map("load", advice.load);
  map("overloaded", advice.overloaded);
  map("summary", advice.summary);
  map("meet_as_given", advice.meet_as_given);
  map("strategies", advice.strategies);
  map("samples", advice.samples);
  map("bursts", advice.bursts);
  map("more_seconds_needed", advice.more_seconds_needed);
  map("doubts", advice.doubts);
}

template <class Map>
void layout(Map& map, Result& result) {
  map("clock", result.clock);
  map("interrupted", result.interrupted);
  map("host", result.host);
  map("workload", result.workload);
  map("warnings", result.warnings);
  map("goals", result.goals);
  map("advice", result.advice);
  map("runs", result.runs);
}

struct Saver {
  template <class T>
  void operator()(std::string_view key, T& value) {
    object.set(key, save(value));
  }
  void derived(std::string_view key, double value) { object.set(key, value); }

  template <class T>
  static io::Json save(T& value) {
    if constexpr (std::is_constructible_v<io::Json, T>) {
      return value;
    } else {
      Saver saver;
      layout(saver, value);
      return std::move(saver.object);
    }
  }
  template <class T>
  static io::Json save(std::optional<T>& value) {
    return value ? save(*value) : io::Json();
  }
  template <class T>
  static io::Json save(std::vector<T>& values) {
    io::Json array = io::Json::array();
    for (T& value : values) array.push_back(save(value));
    return array;
  }

  io::Json object = io::Json::object();
};

struct Loader {
  template <class T>
  void operator()(std::string_view key, T& value) {
    const io::Field member = object[key];
    if (member.present()) load(member, value);
  }
  static void derived(std::string_view /*key*/, double /*value*/) {}

  static void load(const io::Field& field, bool& value) { value = field.boolean().value_or(false); }
  static void load(const io::Field& field, double& value) { value = field.number(0).value_or(0); }
  static void load(const io::Field& field, std::uint64_t& value) {
    value = field.count().value_or(0);
  }
  static void load(const io::Field& field, std::string& value) {
    value = field.string().value_or("");
  }
  template <class T>
  static void load(const io::Field& field, T& value) {
    Loader loader{field};
    layout(loader, value);
  }
  template <class T>
  static void load(const io::Field& field, std::optional<T>& value) {
    load(field, value.emplace());
  }
  template <class T>
  static void load(const io::Field& field, std::vector<T>& values) {
    for (const io::Field& item : field.items()) load(item, values.emplace_back());
  }

  const io::Field& object;
};

void check_saved_run(const io::Field& field, const Run& run) {
  for (const char* key : {"strategy", "load", "offered"}) field[key].required();
  if (run.offered.count != run.delivered.count + run.lost().count + run.remaining.count) {
    field.fail("offered is not the sum of delivered, evicted, expired, rejected and remaining");
  }
  if (run.backlog.count.size() != run.backlog.bytes.size()) {
    field["backlog"].fail("count and bytes differ in length");
  }
}

}  // namespace

io::Json to_json(const Result& result) {
  Result copy = result;  // layout() takes what Loader can write to.
  Saver saver{io::Json::object({{"format", kResultFormat}, {"version", kResultVersion}})};
  layout(saver, copy);
  return std::move(saver.object);
}

bool is_result(const io::Json& document) { return document["format"].as_string() == kResultFormat; }

absl::StatusOr<Result> read_result(const io::Json& document, std::string_view source) {
  if (!is_result(document)) return io::bad_input(source, ": not a result of weir sweep");
  io::Reader reader(document, source);
  const io::Field root = reader.root();
  root["version"].version(kResultVersion);
  const std::vector<io::Field> runs = root["runs"].required().items();
  Result result;
  Loader::load(root, result);
  WEIR_RETURN_IF_ERROR(reader.status());
  for (std::size_t i = 0; i < runs.size(); ++i) check_saved_run(runs[i], result.runs[i]);
  WEIR_RETURN_IF_ERROR(reader.status());
  return result;
}

}  // namespace weir::tool::sweep
